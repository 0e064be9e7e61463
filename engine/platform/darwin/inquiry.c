// A thread of root's can take another identity for itself, and does so for each question.
// ATTR_CMN_USERACCESS is then the kernel's answer about a descriptor, whatever path leads to it.

#include "engine/platform/inquiry.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/kauth.h>
#include <sys/mount.h>

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/acl_shape.h"
#include "engine/platform/darwin/pin.h"
#include "engine/platform/darwin/system.h"

// Apple discourages a thread's own identity, but has no other way to ask about a descriptor.
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

_Static_assert(RIGHT_READ == R_OK && RIGHT_WRITE == W_OK && RIGHT_SEARCH == X_OK, "same bits");

// Here the inquiry's ids are the user's, since the thread has nothing to get back.
int inquiry_begin(inquiry *self, const account *user) {
    size_t count = user->group_count < NGROUPS_MAX ? user->group_count : NGROUPS_MAX;
    gid_t *groups = calloc(count + 1, sizeof *groups);
    if (!groups)
        return -ENOMEM;
    memcpy(groups, user->groups, count * sizeof *groups);
    *self = (inquiry){user->uid, user->gid, groups, count};
    return 0;
}

void inquiry_end(inquiry *self) {
    free(pointer_take(&self->groups));
}

// The attribute says "write" of a directory only if all of these are allowed.
static int directory_changes(int fd) {
    static const int rights[] = {_WRITE_OK, _APPEND_OK, _RMFILE_OK};
    for (size_t i = 0; i < COUNT_OF(rights); i++) {
        if (faccessat(fd, ".", rights[i], AT_EACCESS) == 0)
            return 1;
        if (errno != EACCES && errno != EROFS && errno != EPERM)
            return last_error();
    }
    return 0;
}

static int rights_ask(int fd, const struct stat *status, unsigned asked, inquiry_answer *answer) {
    struct {
        uint32_t size, rights;
    } found;
    int r = pin_attribute_get(fd, ATTR_CMN_USERACCESS, &found, sizeof found);
    // A stand-in is asked about by path, and the user may be stopped on the way.
    if (r == -EACCES && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode)) {
        answer->lasting = false;
        return 0;
    }
    if (r < 0)
        return r;
    answer->rights = found.rights & asked;
    if (asked & RIGHT_WRITE && S_ISDIR(status->st_mode) && (r = directory_changes(fd)) > 0)
        answer->rights |= RIGHT_WRITE;
    return r < 0 ? r : 0;
}

static int rights_ask_as(const inquiry *self, int fd, const struct stat *status, unsigned asked,
                         inquiry_answer *answer) {
    if (pthread_setugid_np(self->uid, self->gid) != 0)
        return last_error();
    // Under an identity of its own, this sets the thread's groups and not the process's.
    int r = kernel_initgroups((unsigned)self->group_count, self->groups, (int)self->uid) < 0
                ? last_error()
                : rights_ask(fd, status, asked, answer);
    return pthread_setugid_np(KAUTH_UID_NONE, KAUTH_GID_NONE) != 0 ? last_error() : r;
}

// An entry can allow appending, deleting or rewriting the ACL alone, about which the kernel answers
// only by path. Such an entry counts as the right to write, so that a deny goes before it.
static int write_reconsider(const inquiry *self, int fd, inquiry_answer *answer) {
    permissions list;
    struct statfs volume;
    int r = permissions_read(fd, NULL, &list);
    if (r == 0 && permissions_may_let_change(&list, self->uid))
        answer->rights |= RIGHT_WRITE;
    if (fstatfs(fd, &volume) < 0 || volume.f_flags & MNT_RDONLY)
        answer->lasting = false;
    return r;
}

int inquiry_ask(const inquiry *self, int fd, unsigned asked, inquiry_answer *out) {
    inquiry_answer answer = {.lasting = true};
    struct stat status;
    int r = pin_stat(fd, &status);
    if (r < 0 || (r = rights_ask_as(self, fd, &status, asked, &answer)) < 0 ||
        (asked & ~answer.rights & RIGHT_WRITE && (r = write_reconsider(self, fd, &answer)) < 0))
        return r;
    *out = answer;
    return 0;
}
