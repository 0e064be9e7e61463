#include "cli/commands/install_service.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "cli/service.h"
#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/install/names.h"
#include "engine/platform/manager.h"
#include "engine/platform/process.h"

#define PATIENCE (90 * SECOND)
#define GLANCE (10 * MILLISECOND)

// Another location would leave the installed service's boundary standing, with nobody to revert it.
static int location_add(installation *self, const char *option, const char *given,
                        const char *usual, const char *installed, failure *why) {
    if (installed && text_equal(given, usual))
        given = installed;
    auto_free char *path = path_absolute(given);
    if (!path)
        return last_error();
    if (installed && !text_equal(path, installed))
        return failure_set(why, -EINVAL,
                           "the installed service has --%s %s; leave that option out, or to change "
                           "it first run 'sudo isolation uninstall'",
                           option, installed);
    return strings_add(&self->paths, path);
}

static int locations_find(installation *self, failure *why) {
    auto_strings strings installed = {0};
    int r = manager_locations(&installed);
    if (r < 0)
        return failure_set(why, r, "cannot read the installed service's unit: %s", strerror(-r));
    const char *const options[] = {"config", "state", "socket"};
    const char *const usual[] = {DEFAULT_CONFIG, DEFAULT_STATE, DEFAULT_SOCKET};
    const char **given[] = {&self->call.where.config, &self->call.where.state,
                            &self->call.where.socket};
    for (size_t i = 0; r == 0 && i < COUNT_OF(options); i++) {
        r = location_add(self, options[i], *given[i], usual[i],
                         installed.count ? installed.items[i] : NULL, why);
        if (r == 0)
            *given[i] = self->paths.items[i];
    }
    return r;
}

int installation_find(const invocation *call, installation *self, failure *why) {
    if (geteuid() != 0)
        return failure_set(why, -EPERM, "%s must run as root; run it with sudo",
                           call->command->name);
    self->call = *call;
    auto_free char *program = process_program_path();
    auto_free char *directory = program ? path_parent(program) : NULL;
    if (!directory || !(self->daemon = path_join(directory, "isolationd")))
        return last_error();
    int r = manager_is_present();
    self->managed = r > 0;
    return r < 0 ? r : locations_find(self, why);
}

void installation_clear(installation *self) {
    strings_clear(&self->paths);
    free(self->daemon);
}

bool installation_answers(const installation *self) {
    json_auto_t *status = NULL;
    return service_get(&self->call, "/status", &status, &(failure){0}) == 0;
}

int installation_run(const char *const *argv, buffer *output, failure *why) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = INT32_MAX}, &result);
    if (r < 0)
        return failure_set(why, r, "cannot run %s: %s", argv[0], strerror(-r));
    if (result.status == 0)
        return output ? buffer_append(output, result.output.data, result.output.size) : 0;
    // Its last line says why.
    if (result.errors.size > 0)
        result.errors.data[result.errors.size - 1] = '\0';
    const char *line = strrchr(result.errors.data, '\n');
    const char *words = text_after(line ? line + 1 : result.errors.data, "isolationd: ");
    return words ? failure_set(why, -EIO, "%s", words)
                 : failure_set(why, -EIO, "%s ended with status %d", argv[0], result.status);
}

// The service holds this lock until it has ended.
static int state_await(const char *state, failure *why) {
    auto_close int fd = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : last_error();
    for (int64_t waited = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; waited += GLANCE) {
        if (errno != EWOULDBLOCK || waited > PATIENCE)
            return failure_set(why, last_error(), "the service on %s does not stop; end it", state);
        clock_pause(GLANCE);
    }
    return 0;
}

static int stray_stop(const installation *self, failure *why) {
    auto_close int connection = -1;
    pid_t pid;
    // Root's other sockets do not answer this.
    if (service_connect(&self->call, &connection, &(failure){0}) < 0 ||
        manager_find_stray(connection, &pid) < 0 || !installation_answers(self))
        return 0;
    if (kill(pid, SIGTERM) < 0 && errno != ESRCH)
        return failure_set(why, last_error(), "cannot stop the service: %s", strerror(errno));
    int r = state_await(self->call.where.state, why);
    // It may have been on another state.
    for (int64_t waited = 0; r == 0 && waited < PATIENCE && installation_answers(self);
         waited += GLANCE)
        clock_pause(GLANCE);
    return r;
}

int installation_stop(const installation *self, failure *why) {
    int r = self->managed ? manager_stop(why) : 0;
    return r < 0 ? r : stray_stop(self, why);
}

static int detached_start(const installation *self, failure *why) {
    auto_free char *path = path_join(self->call.where.state, SERVICE_LOG_NAME);
    int r = path ? directory_ensure(self->call.where.state, 0700) : -ENOMEM;
    auto_close int log =
        r < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    pid_t pid;
    if (r == 0)
        r = log < 0 ? last_error()
                    : command_start(&(command){.argv = INSTALLATION_ARGV(self, NULL),
                                               .output = log,
                                               .errors = log},
                                    &pid);
    if (r != 0)
        return failure_set(why, r, "cannot start %s: %s", self->daemon, strerror(-r));
    for (int64_t waited = 0; !installation_answers(self); waited += GLANCE) {
        if (waited > PATIENCE || waitpid(pid, NULL, WNOHANG) != 0)
            return failure_set(why, -EIO, "the service did not start; see 'sudo tail %s'", path);
        clock_pause(GLANCE);
    }
    return 0;
}

int installation_start(const installation *self, bool anew, failure *why) {
    int r = self->managed || anew ? stray_stop(self, why) : 0;
    if (r == 0 && !self->managed)
        return installation_answers(self) ? 0 : detached_start(self, why);
    failure cause;
    if (r < 0 || (r = manager_start(anew, &cause)) == 0)
        return r;
    return failure_set(why, r, "the service did not start; see '%s' (%s)", manager_log_command,
                       cause.text);
}
