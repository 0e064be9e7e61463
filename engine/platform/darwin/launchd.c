#include "engine/platform/darwin/launchd.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/tool.h"
#include "engine/platform/manager.h"

#define DAEMON_TARGET ("system/" JOB_DAEMON)
#define GLANCE (100 * MILLISECOND)

enum {
    PATIENCE_SECONDS = 100, // past the job's ExitTimeOut
    ANSWER_MAX = 16 << 20,
    LOCATION_SOCKET = 2
};

const char manager_name[] = "launchd";
const char manager_log_command[] = "sudo tail /var/log/isolationd.log";

// No Mac runs without it.
int manager_is_present(void) {
    return 1;
}

int manager_runs_us(void) {
    const char *job = getenv("XPC_SERVICE_NAME");
    return job && text_equal(job, JOB_DAEMON) && getppid() == 1;
}

static int job_is_loaded(const char *target) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = (const char *[]){"launchctl", "print", target, NULL}},
                        &result);
    return r < 0 ? r : result.status == 0;
}

// bootout may return, even with an error, while the job is still ending.
static int job_unload(const char *target, failure *why) {
    int r = job_is_loaded(target);
    if (r > 0)
        (void)TOOL_RUN(&(failure){0}, "launchctl", "bootout", target);
    for (int64_t waited = 0; r > 0 && (r = job_is_loaded(target)) > 0; waited += GLANCE) {
        if (waited > PATIENCE_SECONDS * SECOND)
            return failure_set(why, -ETIMEDOUT, "launchd does not stop %s", target);
        clock_pause(GLANCE);
    }
    return r;
}

static int guard_replace(bool load, failure *why) {
    struct stat console;
    if (stat("/dev/console", &console) < 0)
        return last_error();
    if (console.st_uid == 0) // nobody is logged in
        return 0;
    auto_free char *domain = text_format("gui/%u", console.st_uid);
    auto_free char *target = domain ? path_join(domain, JOB_GUARD) : NULL;
    int r = target ? job_unload(target, why) : -ENOMEM;
    return r < 0 || !load || (r = job_is_loaded(domain)) <= 0
               ? r
               : TOOL_RUN(why, "launchctl", "bootstrap", domain, PLIST_GUARD);
}

int launchd_guard_reload(failure *why) {
    return guard_replace(true, why);
}

// launchd holds the socket, so a request waits there until the service is ready for it.
static int service_await(void) {
    static const char request[] =
        "GET /status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    auto_strings strings where = {0};
    int r = manager_locations(&where);
    if (r < 0 || where.count == 0)
        return r < 0 ? r : -ENOENT;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strlcpy(address.sun_path, where.items[LOCATION_SOCKET], sizeof address.sun_path);
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return last_error();
    auto_buffer buffer answer = {0};
    if ((r = channel_limit(fd, PATIENCE_SECONDS)) < 0 ||
        (r = fd_write_all(fd, request, strlen(request))) < 0 ||
        (r = fd_read_all(fd, ANSWER_MAX, &answer)) < 0)
        return r == -EAGAIN ? -ETIMEDOUT : r;
    return text_after(answer.data, "HTTP/1.1 200 ") ? 0 : -EPROTO;
}

static int daemon_load(failure *why) {
    int r = TOOL_RUN(why, "launchctl", "enable", DAEMON_TARGET);
    return r < 0 ? r : TOOL_RUN(why, "launchctl", "bootstrap", "system", PLIST_DAEMON);
}

int manager_start(bool anew, failure *why) {
    failure_describe(why, "cannot run launchctl");
    int r = anew ? job_unload(DAEMON_TARGET, why) : job_is_loaded(DAEMON_TARGET);
    bool loads = r == 0;
    if (r < 0 || (loads && (r = daemon_load(why)) < 0))
        return r;
    if ((r = service_await()) < 0)
        return failure_set(why, r, "it does not answer: %s", strerror(-r));
    if ((r = loads ? launchd_guard_reload(why) : 0) == 0)
        why->text[0] = '\0';
    return r;
}

int manager_stop(failure *why) {
    int r = guard_replace(false, why);
    return r < 0 ? r : job_unload(DAEMON_TARGET, why);
}

// While its job is loaded, the socket is launchd's.
int manager_find_stray(int connection, pid_t *out) {
    socklen_t size = sizeof *out;
    int r = job_is_loaded(DAEMON_TARGET);
    if (r != 0)
        return r < 0 ? r : -ESRCH;
    if (getsockopt(connection, SOL_LOCAL, LOCAL_PEERPID, out, &size) < 0)
        return last_error();
    return *out > 1 && *out != getpid() ? 0 : -ESRCH;
}
