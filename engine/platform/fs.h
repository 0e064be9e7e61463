#pragma once
// Inodes held by descriptor. No call here follows a symlink, and `name` is always one component.
// All give a descriptor or 0, or a negative errno.

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "engine/base/clock.h"

typedef struct {
    uint64_t device, number, size;
    int64_t changed, born; // nanoseconds; `born` is 0 where the file system does not keep it
    uid_t uid;
    gid_t gid;
    mode_t mode;
    uint32_t links;
    bool mount_top;
} inode;

// An empty name means `directory` itself, which may then be any descriptor.
int inode_stat(int directory, const char *name, inode *out);

// Holds an inode of any type without opening it for I/O.
int inode_pin(int directory, const char *name);
// Opens a pinned regular file or directory for reading.
int inode_reopen(int pinned);
int directory_open(int directory, const char *name);
// Only for a name that was seen to be a regular file, where the agent cannot swap it.
int regular_file_open(int directory, const char *name);
// What a pinned symlink holds, or NULL with errno set.
char *symlink_read(int pinned);

// Calls `found` for each entry but "." and "..". `type` is S_IFDIR and so on, or 0 if unknown.
typedef int directory_entry_handler(void *context, const char *name, uint64_t number, mode_t type);
int directory_read(int fd, directory_entry_handler *found, void *context);

// A time that no change from now on can be stamped before.
int64_t inode_clock(void);

// Whether its last change was surely before that time. A file system that stores no fractions
// rounds down by up to two seconds.
static inline bool inode_predates(const inode *info, int64_t time) {
    return info->changed + (info->changed % SECOND == 0 ? 2 * SECOND : 0) < time;
}
