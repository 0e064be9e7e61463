#pragma once
// Turning declared paths and patterns into the ones that the walk meets.

#include "engine/base/glob.h"
#include "engine/base/list.h"

// An absolute path without empty parts, "." or a trailing slash. NULL without memory.
char *path_tidy(const char *path);
// The same, for a path that may start at the working directory. NULL sets errno.
char *path_absolute(const char *path);
// Resolves an absolute path as far as it exists. NULL sets errno.
char *path_canonical(const char *path);
// Sorts the paths, and drops each that repeats or lies inside another or inside one of `covered`.
void paths_keep_outermost(strings *paths, const strings *covered);
// The first of `directories` that is `path` or holds it, or NULL.
const char *paths_holding(const strings *directories, const char *path);
// Adds a declared pattern. One that starts at "/" or "~/" also matches where its links lead.
int pattern_add(globs *patterns, const char *pattern, const char *home);
