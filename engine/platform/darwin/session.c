#include "engine/platform/session.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/platform/process.h"

// A kqueue hears of each signal that is sent, even of one that is blocked or ignored.
int signals_open(const sigset_t *set) {
    auto_close int queue = kqueue();
    if (queue < 0)
        return last_error();
    for (int number = 1; number < NSIG; number++) {
        const struct kevent wish = {(uintptr_t)number, EVFILT_SIGNAL, EV_ADD, 0, 0, NULL};
        if (sigismember(set, number) && kevent(queue, &wish, 1, NULL, 0, NULL) < 0)
            return last_error();
    }
    return sigprocmask(SIG_BLOCK, set, NULL) < 0 ? last_error() : fd_take(&queue);
}

int signals_next(int fd) {
    struct kevent heard;
    int count = kevent(fd, NULL, 0, &heard, 1, &(struct timespec){0});
    if (count <= 0)
        return count == 0 || errno == EINTR ? 0 : last_error();
    // Hearing of it leaves it pending, and it would strike when it is unblocked.
    int number = (int)heard.ident, taken;
    sigset_t pending, one;
    sigemptyset(&one);
    sigaddset(&one, number);
    if (sigpending(&pending) == 0 && sigismember(&pending, number))
        (void)sigwait(&one, &taken);
    return number;
}

int terminal_open(int *master, int *slave) {
    char name[PATH_MAX];
    auto_close int ours = posix_openpt(O_RDWR | O_NOCTTY);
    if (ours < 0 || fcntl(ours, F_SETFD, FD_CLOEXEC) < 0 || grantpt(ours) < 0 ||
        unlockpt(ours) < 0 || ptsname_r(ours, name, sizeof name) != 0)
        return last_error();
    int theirs = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (theirs < 0)
        return last_error();
    *master = fd_take(&ours);
    *slave = theirs;
    return 0;
}

// Opening /dev/stdout only copies the descriptor here, so a pipe needs nothing.
int stream_give(int fd, const account *user) {
    if (isatty(fd) && (fchown(fd, user->uid, (gid_t)-1) < 0 || fchmod(fd, 0600) < 0))
        return last_error();
    return 0;
}

int session_enter(const account *user) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return last_error();
    if (descriptors.rlim_cur > FD_SETSIZE)
        descriptors.rlim_cur = FD_SETSIZE;
    return setrlimit(RLIMIT_NOFILE, &descriptors) < 0 ? last_error() : process_become(user);
}
