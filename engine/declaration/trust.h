#pragma once
// Whether root alone decides what a path holds.

#include <limits.h>
#include <sys/stat.h>

#include "engine/base/failure.h"

typedef struct {
    const char *flaw;   // NULL if there is none; else words that follow `path`
    const char *remedy; // the command that mends it, given `path` as its argument
    char path[PATH_MAX];
    struct stat status; // of `path`, which without a flaw is the canonical target
} trust;

// Looks at every directory and link on the way to the absolute `path`, and stops at the first
// flaw. -ENOENT means that a part is missing and all before it is sound.
int trust_examine(const char *path, trust *out);
// Refuses a directory from which root must not start our two programs at every boot.
int trust_programs(const char *directory, failure *why);
