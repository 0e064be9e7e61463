#pragma once
// The log of what happened to the boundary. Every call may be made from any thread.
//
// Each event holds the hash of the one before it, and each signed report the hash of the latest,
// so a verifier that keeps reports can tell if the log was rewritten.

#include <jansson.h>
#include <stdint.h>

#include "engine/base/failure.h"

enum {
    EVENTS_KEPT = 10000
};

typedef struct event_log event_log;

int event_log_open(const char *state, event_log **out, failure *why);
void event_log_close(event_log *self);

// Adds an event with `path` (or NULL) and `fields`, which it takes over. Gives the whole event, or
// NULL without memory. One that cannot be stored goes to stderr, and counts as lost.
json_t *event_log_add(event_log *self, const char *type, const char *path, json_t *fields);
// {"sequence", "hash"} of the latest event, and "lost" unless 0. From memory.
json_t *event_log_head(event_log *self);
// {"version", "head", "events"}: the latest `limit` of those that come after sequence `after`.
json_t *event_log_read(event_log *self, int64_t after, int64_t limit);
