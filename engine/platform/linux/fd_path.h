#pragma once

#include <stdio.h>

// A name for exactly the inode that a descriptor holds, for calls that take no descriptor.
typedef struct {
    char text[32];
} fd_path;

static inline fd_path fd_path_of(int fd) {
    fd_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
