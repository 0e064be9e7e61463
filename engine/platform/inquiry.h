#pragma once
// Asking the kernel what another user may do. Reading an ACL proves nothing; this does.

#include "engine/base/account.h"

enum {
    RIGHT_SEARCH = 1,
    RIGHT_WRITE = 2,
    RIGHT_READ = 4
};

typedef struct {
    uid_t uid;
    // The platform's own: on Linux what the calling thread had before.
    gid_t gid, *groups;
    size_t group_count;
} inquiry;

// Readies this thread, and the threads that it starts, to ask on behalf of `user`.
int inquiry_begin(inquiry *self, const account *user);
void inquiry_end(inquiry *self);

typedef struct {
    unsigned rights;
    bool lasting; // false if it depends on more than the inode, as on a read-only mount
} inquiry_answer;

// Which of `asked` the user has on the inode itself, whatever path leads to it.
int inquiry_ask(const inquiry *self, int fd, unsigned asked, inquiry_answer *out);
