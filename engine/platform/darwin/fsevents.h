#pragma once
// A stream of the changes on every volume, from CoreServices.

#include <stdint.h>

// FSEventStreamEventFlags. Several changes to one path may come as one event with all their flags.
enum {
    FSEVENT_LOST = 0x1 | 0x2 | 0x4,
    FSEVENT_MOUNTS = 0x40 | 0x80,
    FSEVENT_CREATED = 0x100,
    FSEVENT_REMOVED = 0x200,
    FSEVENT_RENAMED = 0x800,
    FSEVENT_MODIFIED = 0x1000,
    FSEVENT_ATTRIBUTES = 0x400 | 0x4000 | 0x8000,
    FSEVENT_DIRECTORY = 0x20000,
    FSEVENT_CLONED = 0x400000,
};

typedef void fsevent_handler(const char *path, uint32_t flags);

// Starts the process's one stream, which calls `handle` on a thread of its own from then on.
// 0 or a negative errno.
int fsevents_start(fsevent_handler *handle);
// Returns when all that the system has heard of so far has been handled.
void fsevents_flush(void);
