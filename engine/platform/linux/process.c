#include "engine/platform/process.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/close_range.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/platform/fs.h"

int process_pipe(int *read_end, int *write_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return last_error();
    *read_end = ends[0];
    *write_end = ends[1];
    return 0;
}

int process_socket_pair(int *ours, int *theirs) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return last_error();
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

int process_scratch_file(void) {
    int fd = memfd_create("scratch", MFD_CLOEXEC);
    return fd < 0 ? last_error() : fd;
}

int process_seal_descriptors(void) {
    return close_range(3, UINT_MAX, CLOSE_RANGE_CLOEXEC) < 0 ? last_error() : 0;
}

int process_become(const account *user) {
    if (setgroups(user->group_count, user->groups) < 0 ||
        setresgid(user->gid, user->gid, user->gid) < 0 ||
        setresuid(user->uid, user->uid, user->uid) < 0 || process_conceal() < 0)
        return last_error();
    return 0;
}

int process_conceal(void) {
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ? last_error() : 0;
}

int process_forgo_privilege(void) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? last_error() : 0;
}

typedef struct {
    pid_t session;
    int64_t ticks;
} session_survey;

// After the name come the fields of proc_pid_stat(5), from the third on.
static int process_count(void *context, const char *name, uint64_t number, mode_t type) {
    enum {
        STATE = 3,
        SESSION = 6,
        USER_TIME = 14,
        CHILDREN_SYSTEM_TIME = 17
    };
    (void)number, (void)type;
    session_survey *survey = context;
    char path[64];
    auto_buffer buffer text = {0};
    (void)snprintf(path, sizeof path, "/proc/%.20s/stat", name);
    char *rest = name[0] >= '1' && name[0] <= '9' && file_read(path, 4096, &text) == 0
                     ? strrchr(text.data, ')')
                     : NULL;
    const char *fields[CHILDREN_SYSTEM_TIME + 1];
    for (size_t i = STATE - 1; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&rest, " ");
    if (!rest || strtol(fields[SESSION], NULL, 10) != survey->session)
        return 0;
    for (size_t i = USER_TIME; i <= CHILDREN_SYSTEM_TIME; i++)
        survey->ticks += strtoll(fields[i], NULL, 10);
    return strchr("RD", fields[STATE][0]) ? -EBUSY : 0;
}

int64_t process_session_work(pid_t session) {
    session_survey survey = {session, 0};
    auto_close int all = directory_open(AT_FDCWD, "/proc");
    return all < 0 || directory_read(all, process_count, &survey) < 0 ? -1 : survey.ticks;
}

char *process_program_path(void) {
    static const char replaced[] = " (deleted)";
    char path[PATH_MAX];
    ssize_t length = readlink(process_self(), path, sizeof path);
    if (length < 0)
        return NULL;
    size_t size = (size_t)length, suffix = strlen(replaced);
    if (size > suffix && memcmp(path + size - suffix, replaced, suffix) == 0)
        size -= suffix;
    return strndup(path, size);
}

const char *process_self(void) {
    return "/proc/self/exe";
}
