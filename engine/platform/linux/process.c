#include "engine/platform/process.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/close_range.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "engine/base/cleanup.h"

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
