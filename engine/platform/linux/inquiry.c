// Credentials belong to a thread in Linux; only glibc's wrappers spread them to the process.
// A thread takes the user's groups for the whole inquiry, which costs root nothing, and the
// user's file-system uid for each question, which drops every capability over files.

#include "engine/platform/inquiry.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "engine/base/cleanup.h"

_Static_assert(RIGHT_READ == R_OK && RIGHT_WRITE == W_OK && RIGHT_SEARCH == X_OK, "same bits");

static int thread_groups_set(gid_t gid, const gid_t *groups, size_t count) {
#ifdef SYS_setgroups32
    const long call = SYS_setgroups32;
#else
    const long call = SYS_setgroups;
#endif
    if (syscall(call, count, groups) < 0)
        return last_error();
    // It reports no error, only the previous value.
    setfsgid(gid);
    return (gid_t)setfsgid((gid_t)-1) == gid ? 0 : -EPERM;
}

int inquiry_begin(inquiry *self, const account *user) {
    int count = getgroups(0, NULL);
    if (count < 0)
        return last_error();
    auto_free gid_t *groups = calloc((size_t)count + 1, sizeof *groups);
    if (!groups || (count = getgroups(count, groups)) < 0)
        return last_error();
    *self = (inquiry){user->uid, getegid(), pointer_take(&groups), (size_t)count};
    int r = thread_groups_set(user->gid, user->groups, user->group_count);
    if (r < 0)
        inquiry_end(self);
    return r;
}

void inquiry_end(inquiry *self) {
    if (self->groups)
        (void)thread_groups_set(self->gid, self->groups, self->group_count);
    free(pointer_take(&self->groups));
}

int inquiry_ask(const inquiry *self, int fd, unsigned asked, inquiry_answer *out) {
    inquiry_answer answer = {.lasting = true};
    int r = 0;
    setfsuid(self->uid);
    for (unsigned right = RIGHT_SEARCH; right <= RIGHT_READ; right <<= 1) {
        if (!(asked & right))
            continue;
        // Not glibc's faccessat(), which would guess from the mode where the call is missing.
        if (syscall(SYS_faccessat2, fd, "", right, AT_EMPTY_PATH | AT_EACCESS) == 0)
            answer.rights |= right;
        else if (errno == EROFS || (errno == EPERM && right == RIGHT_WRITE))
            answer.lasting = false;
        else if (errno != EACCES)
            r = last_error();
    }
    if ((uid_t)setfsuid(0) != self->uid)
        return -EPERM;
    *out = answer;
    return r;
}
