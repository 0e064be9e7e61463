#pragma once
// The text of our property lists. These functions are pure.

#include "engine/base/list.h"

typedef struct {
    const char *programs, *config, *state, *socket; // absolute paths
    long long interval;                             // in seconds
} plist_values;

// NULL without memory.
char *plist_fill(const char *template, const plist_values *values);
bool plist_is_ours(const char *text);
// Adds the declaration, state and socket that the daemon's list names. 0 or a negative errno.
int plist_locations(const char *text, strings *out);
