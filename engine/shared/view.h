#pragma once
// The names in one of jj's views, and what each points to. Calls give 0 or a negative errno.

#include "engine/base/protobuf.h"

// By their field numbers in jj's View message.
typedef enum {
    VIEW_BOOKMARK = 5,
    VIEW_TAG = 6,
    VIEW_WORKSPACE = 8,
} view_part;

typedef struct {
    view_part part;
    bytes name, target;
} view_entry;

typedef struct {
    buffer text;
    view_entry *entries; // sorted, and pointing into `text`
    size_t count, capacity;
} view;

// Reads `text`. -EBADMSG also for a name that is there twice.
int view_parse(view *self);
// What the view has under the same name; empty if nothing.
bytes view_target(const view *self, const view_entry *named);
void view_clear(view *self);
#define auto_view __attribute__((cleanup(view_clear)))
