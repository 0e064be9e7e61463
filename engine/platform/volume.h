#pragma once
// What the system's directories and file systems are.

#include <stdbool.h>

typedef enum {
    PATH_ORDINARY,
    PATH_PROGRAMS,   // inside a tree of installed software
    PATH_SYSTEM,     // inside any other directory that is the system's
    PATH_SYSTEM_TOP, // such a directory itself, or one that all users share, like /tmp
} path_kind;

typedef struct {
    const char *path;
    path_kind inside;
} system_directory;

// The first that holds a path counts. The last has no path.
extern const system_directory system_directories[];

// 0 if the file system at `path` keeps ACLs, -ENOTSUP if not, or another negative errno.
int volume_check_acls(const char *path);
// Whether its ACL lets somebody change it, or with `or_read` read it, in a way that its mode does
// not show. 1, 0 or a negative errno.
int volume_acl_exceeds_mode(const char *path, bool or_read);
