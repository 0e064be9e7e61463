#include "engine/platform/linux/systemd.h"

#include <sys/socket.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/manager.h"

enum {
    SYSTEMCTL_TIMEOUT_MS = 200 * 1000, // past systemd's own for a stop and a start
    CGROUPS_MAX = 1 << 16
};

const char manager_name[] = "systemd";
const char manager_log_command[] = "sudo journalctl -e -u isolationd";

int systemctl_run(const char *const *argv, failure *why) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = SYSTEMCTL_TIMEOUT_MS}, &result);
    if (r < 0)
        return failure_set(why, r, "cannot run systemctl %s: %s", argv[1], strerror(-r));
    if (result.status == 0)
        return 0;
    return failure_set(why, -EIO, "systemctl %s failed: %.*s", argv[1],
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
}

// As sd_booted(3) does.
int manager_is_present(void) {
    return access("/run/systemd/system/", F_OK) == 0 ? 1 : errno == ENOENT ? 0 : last_error();
}

int manager_runs_us(void) {
    auto_buffer buffer groups = {0};
    int r = file_read("/proc/self/cgroup", CGROUPS_MAX, &groups);
    return r < 0 ? r : strstr(groups.data, "/" UNIT_SERVICE "\n") != NULL;
}

int manager_start(bool anew, failure *why) {
    return SYSTEMCTL(why, anew ? "restart" : "start", UNIT_SOCKET, UNIT_SERVICE, UNIT_TIMER);
}

// A pattern, unlike a name, is no error for a unit that is not there.
int manager_stop(failure *why) {
    return SYSTEMCTL(why, "stop", UNIT_TIMER "*", UNIT_PASS "*", UNIT_SOCKET "*", UNIT_SERVICE "*");
}

int manager_find_stray(int connection, pid_t *out) {
    struct ucred listener;
    socklen_t size = sizeof listener;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &listener, &size) < 0)
        return last_error();
    if (listener.pid <= 1) // 0 is one in another pid namespace
        return -ESRCH;
    *out = listener.pid;
    return 0;
}
