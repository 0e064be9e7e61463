#pragma once
// Sets of path patterns. `*`, `?` and `[]` match within a name and `**` across directories.
// A pattern that starts with `/` is matched against the whole path; any other against the end
// of the part below a root, so `*.pem` and `.aws/credentials` match at every depth.

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct glob *items;
    size_t count, capacity;
} globs;

int globs_add(globs *self, const char *pattern);
// The first pattern that entry `name` of `directory` matches, or NULL. The first `root_size` bytes
// of `directory` are its root.
const char *globs_match(const globs *self, const char *directory, size_t root_size,
                        const char *name);
void globs_clear(globs *self);
