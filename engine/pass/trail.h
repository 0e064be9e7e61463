#pragma once
// Following a path as the owner's tools would, symlinks and all, one descriptor at a time.

#include <errno.h>

#include "engine/pass/target.h"

// The path goes through something of the agent's, which has its row. No system call gives this.
#define TRAIL_INTRUDED (-EOWNERDEAD)

typedef struct {
    int fd; // pinned
    inode info;
    char *path;  // canonical
    bool closed; // a directory above it keeps the agent out
} trail_end;

// Each directory on the way is a control target, since whoever can write it can make the path
// lead elsewhere. -ENOENT if the path leads nowhere, which needs no row; `out` then has only the
// path at which it would end.
int trail_follow(pass *self, const char *path, const char *origin, trail_end *out);
void trail_end_clear(trail_end *self);
#define auto_trail __attribute__((cleanup(trail_end_clear)))
