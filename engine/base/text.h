#pragma once
// Text and paths. Functions that return `char *` allocate, and give NULL when memory runs out.

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#include "engine/base/list.h"

static inline bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

// `choices` ends with NULL.
bool text_is_one_of(const char *text, const char *const *choices);
#define TEXT_IS_ONE_OF(text, ...) text_is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

// What follows `prefix` in `text`, or NULL.
const char *text_after(const char *text, const char *prefix);
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Any bytes as a JSON string. A byte that is not UTF-8 becomes \xHH, and so does a backslash
// that would read as such an escape, which makes text_unescape() the exact inverse.
json_t *text_json(const char *bytes);
json_t *strings_json(const strings *list);
char *text_unescape(const char *escaped);
// For a terminal or a log: controls, bidirectional overrides and stray bytes become \xHH.
char *text_printable(const char *bytes);
// One word for a POSIX shell, quoted only if need be. For commands that we suggest.
char *text_shell_word(const char *bytes);

char *path_join(const char *directory, const char *name);
char *path_parent(const char *path);
const char *path_name(const char *path);
// The part of `path` below `directory` ("" for the directory itself), or NULL if it is outside.
const char *path_below(const char *path, const char *directory);
// Makes `path` absolute: "~" and "~/x" start at `home`, other relative paths at `base`.
char *path_expand(const char *path, const char *home, const char *base);
