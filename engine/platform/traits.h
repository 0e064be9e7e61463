#pragma once
// The types and constants in which the systems differ. Shared code picks a system here alone.
// PLATFORM_DARWIN lets the pure part of the macOS code be tested on any system.

#include <string.h>

#if defined(__APPLE__) || defined(PLATFORM_DARWIN)
#include "engine/platform/darwin/traits.h"
#else
#include "engine/platform/linux/traits.h"
#endif

// Whether a file system would take `name` for `folded`, which is as name_fold() gives it.
static inline bool name_is(const char *name, const char *folded) {
    name_room room;
    return strcmp(name_fold(name, &room), folded) == 0;
}
