#pragma once
// Hearing of changes in directories. Calls give a number or 0, or a negative errno.

#include <stdbool.h>

#include "engine/base/list.h"

typedef enum {
    EVENT_CREATED,
    EVENT_ARRIVED, // by a rename
    EVENT_LEFT,
    EVENT_WRITTEN,
    EVENT_ATTRIBUTES,
    EVENT_UNWATCHED, // the directory itself has gone
    EVENT_OVERFLOW,  // events were lost
} event_kind;

typedef struct {
    event_kind kind;
    int watch;
    const char *name;
    bool is_directory;
} watch_event;

// A descriptor that polls readable when there are events.
int watcher_open(void);
// A directory has one watch, so adding it again gives the same number.
int watcher_add(int watcher, int directory, bool with_writes);
void watcher_remove(int watcher, int watch);
// What to do about an error of watcher_open() or watcher_add(), or NULL.
const char *watcher_remedy(int error);

typedef void event_handler(void *context, const watch_event *event);
// Hands over some of the waiting events without blocking. 0 if there were none.
int watcher_read(int watcher, event_handler *handle, void *context);

// A descriptor that polls POLLPRI when something was mounted or unmounted. -ENOTSUP where the
// watcher tells of that, by EVENT_OVERFLOW.
int mounts_watch(void);
int mounts_list(strings *out);
