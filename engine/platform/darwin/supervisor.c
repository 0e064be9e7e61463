#include "engine/platform/supervisor.h"

#include <fcntl.h>
#include <launch.h>

#include "engine/base/cleanup.h"

int supervisor_listener(int *out) {
    auto_free int *fds = NULL;
    size_t count = 0;
    int error = launch_activate_socket("Listener", &fds, &count);
    if (error) // the first two: launchd did not start us, or not as our own job
        return error == ESRCH || error == ENOENT ? 0 : -error;
    if (count != 1)
        return -EPROTOTYPE;
    if (fcntl(fds[0], F_SETFD, FD_CLOEXEC) < 0)
        return last_error();
    *out = fds[0];
    return 1;
}

// launchd takes no news, and has no watchdog.
int supervisor_tell(supervisor_news news) {
    (void)news;
    return 0;
}

int64_t supervisor_patience(void) {
    return 0;
}
