#pragma once
// What the system's directories and file systems are.

typedef enum {
    PATH_ORDINARY,
    PATH_PROGRAMS,   // inside a tree of installed software
    PATH_SYSTEM,     // inside any other directory that is the system's
    PATH_SYSTEM_TOP, // such a directory itself, or one that all users share, like /tmp
} path_kind;

// For a canonical path.
path_kind volume_path_kind(const char *path);
// 0 if the file system at `path` keeps ACLs, -ENOTSUP if not, or another negative errno.
int volume_check_acls(const char *path);
