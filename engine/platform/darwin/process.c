// macOS cannot make a pipe or socket close-on-exec as it is made. A child that is started in
// between still does not keep it, since each child seals its descriptors.

#include "engine/platform/process.h"

#include <fcntl.h>
#include <libproc.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/processes.h"
#include "engine/platform/darwin/system.h"

static int ends_give(const int ends[2], int *first, int *second) {
    auto_close int one = ends[0], other = ends[1];
    if (fcntl(one, F_SETFD, FD_CLOEXEC) < 0 || fcntl(other, F_SETFD, FD_CLOEXEC) < 0)
        return last_error();
    *first = fd_take(&one);
    *second = fd_take(&other);
    return 0;
}

int process_pipe(int *read_end, int *write_end) {
    int ends[2];
    return pipe(ends) < 0 ? last_error() : ends_give(ends, read_end, write_end);
}

int process_socket_pair(int *ours, int *theirs) {
    int ends[2];
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? last_error()
                                                         : ends_give(ends, ours, theirs);
}

// Shared memory cannot be read or written here, so this file may reach the disk.
int process_scratch_file(void) {
    char path[] = "/private/tmp/isolation.XXXXXXXXXX";
    auto_close int fd = mkostemp(path, O_CLOEXEC);
    return fd < 0 || unlink(path) < 0 ? last_error() : fd_take(&fd);
}

int process_seal_descriptors(void) {
    // Without a buffer, the answer is the size of a list of every slot in the table.
    int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, NULL, 0);
    if (size <= 0)
        return last_error();
    for (int fd = 3; fd < size / (int)sizeof(struct proc_fdinfo); fd++) {
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 && errno != EBADF)
            return last_error();
    }
    return 0;
}

// Until its next exec, a process that has changed its ids can be neither traced nor dumped.
int process_become(const account *user) {
    size_t count = user->group_count < NGROUPS_MAX ? user->group_count : NGROUPS_MAX;
    if (setgid(user->gid) < 0 ||
        kernel_initgroups((unsigned)count, user->groups, (int)user->uid) < 0 ||
        setuid(user->uid) < 0)
        return last_error();
    return 0;
}

int process_conceal(void) {
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) < 0 ||
        ptrace(TRACE_DENY_ATTACH, 0, NULL, 0) < 0)
        return last_error();
    return 0;
}

int process_forgo_privilege(void) {
    errno = ENOTSUP;
    return -ENOTSUP;
}

typedef struct {
    pid_t session;
    uint64_t ticks;
} session_survey;

static int process_count(void *context, pid_t pid) {
    session_survey *survey = context;
    struct proc_taskinfo task;
    if (getsid(pid) != survey->session)
        return 0;
    // One that has ended has no task.
    if (proc_pidinfo(pid, PROC_PIDTASKINFO, 0, &task, sizeof task) <= 0)
        return errno == ESRCH ? 0 : last_error();
    survey->ticks += task.pti_total_user + task.pti_total_system;
    return task.pti_numrunning > 0 ? -EBUSY : 0;
}

int64_t process_session_work(pid_t session) {
    session_survey survey = {session, 0};
    return processes_visit(PROC_ALL_PIDS, 0, process_count, &survey) < 0
               ? -1
               : (int64_t)(survey.ticks & INT64_MAX);
}

static char program[PROC_PIDPATHINFO_MAXSIZE];

// Once only, since the kernel has no path for a file that an upgrade has replaced.
static void program_find(void) {
    if (proc_pidpath(getpid(), program, sizeof program) <= 0)
        program[0] = '\0';
}

char *process_program_path(void) {
    const char *path = process_self();
    errno = ENOENT;
    return path[0] ? strdup(path) : NULL;
}

const char *process_self(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, program_find);
    return program;
}
