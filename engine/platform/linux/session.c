#include "engine/platform/session.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/platform/process.h"

int signals_open(const sigset_t *set) {
    if (sigprocmask(SIG_BLOCK, set, NULL) < 0)
        return last_error();
    int fd = signalfd(-1, set, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? last_error() : fd;
}

int signals_next(int fd) {
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) < 0)
        return errno == EAGAIN ? 0 : last_error();
    return (int)info.ssi_signo;
}

int terminal_open(int *master, int *slave) {
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    auto_close int ours = posix_openpt(flags);
    int theirs = ours < 0 || unlockpt(ours) < 0 ? -1 : ioctl(ours, TIOCGPTPEER, flags);
    if (theirs < 0)
        return last_error();
    *master = fd_take(&ours);
    *slave = theirs;
    return 0;
}

int stream_give(int fd, const account *user) {
    return fchown(fd, user->uid, (gid_t)-1) < 0 || fchmod(fd, 0600) < 0 ? last_error() : 0;
}

// A service may be spared by the out-of-memory killer and have many descriptors; a command not.
static int allowances_reset(void) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return last_error();
    if (descriptors.rlim_cur > FD_SETSIZE)
        descriptors.rlim_cur = FD_SETSIZE;
    auto_close int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score < 0 || setrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return last_error();
    // Each is refused only where the service has less than a command would get.
    (void)fd_write_all(score, "0", 1);
    (void)setpriority(PRIO_PROCESS, 0, 0);
    return 0;
}

static int privileges_bound(void) {
    for (unsigned long each = 0; prctl(PR_CAPBSET_DROP, each, 0, 0, 0) == 0;)
        each++;
    if (errno != EINVAL) // which follows the last capability
        return last_error();
    // Where the call is filtered out, the command cannot use the service's keyring either.
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0 && errno != ENOSYS &&
        errno != EPERM)
        return last_error();
    return 0;
}

int session_enter(const account *user) {
    int r = allowances_reset();
    if (r < 0 || (r = privileges_bound()) < 0 || (r = process_become(user)) < 0)
        return r;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) < 0 ? last_error() : process_forgo_privilege();
}
