#pragma once
// The units' templates, filled in.

#include "engine/base/failure.h"
#include "engine/base/list.h"
#include "engine/locations.h"

// The programs' directory and the three locations, each absolute and fit to stand in a unit.
int unit_values_find(const locations *where, strings *out, failure *why);
// NULL without memory.
char *unit_text_new(const char *template, const strings *values);
// Whether the text starts as those that we write do.
bool unit_text_is_ours(const char *text);
// The locations that the service's unit names. -EBADMSG if it names none.
int unit_text_locations(const char *text, strings *out);
