#pragma once
// The mounts of this process's namespace.

#include <stdint.h>

#include "engine/base/list.h"

typedef struct {
    uint64_t id;
    const char *device, *type;
    const char *root;  // the directory of its file system that it shows
    const char *point; // and where
} mount_entry;

typedef struct {
    buffer text;
    mount_entry *entries;
    size_t count, capacity;
} mount_table;

int mount_table_read(mount_table *out);
// Takes `text`, in the format of /proc/PID/mountinfo, apart in place.
int mount_table_parse(mount_table *self);
// Adds the places where other mounts show `path`, which is on mount `id`, or a part of it.
int mount_table_aliases(const mount_table *self, uint64_t id, const char *path, strings *out);
void mount_table_clear(mount_table *self);
#define auto_mount_table __attribute__((cleanup(mount_table_clear)))
