#include "engine/declaration/paths.h"

#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

#define GLOB_SPECIALS "*?[]\\"

char *path_tidy(const char *path) {
    char *tidy = malloc(strlen(path) + 2), *end = tidy;
    if (!tidy)
        return NULL;
    while (*(path += strspn(path, "/"))) {
        size_t size = strcspn(path, "/");
        if (size != 1 || path[0] != '.') {
            *end++ = '/';
            end = stpncpy(end, path, size);
        }
        path += size;
    }
    stpcpy(end, end == tidy ? "/" : "");
    return tidy;
}

char *path_absolute(const char *path) {
    auto_free char *base = path[0] == '/' ? strdup("/") : getcwd(NULL, 0);
    auto_free char *joined = base ? path_join(base, path) : NULL;
    return joined ? path_tidy(joined) : NULL;
}

static char *part_resolve(const char *directory, const char *name) {
    if (text_equal(name, ".."))
        return path_parent(directory);
    auto_free char *joined = path_join(directory, name);
    if (!joined)
        return NULL;
    char *resolved = realpath(joined, NULL);
    bool unseen = !resolved && (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
    return unseen ? pointer_take(&joined) : resolved;
}

char *path_canonical(const char *path) {
    if (strlen(path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    auto_free char *parts = path_tidy(path);
    char *resolved = parts ? strdup("/") : NULL;
    for (char *rest = parts, *name; resolved && (name = strsep(&rest, "/"));) {
        auto_free char *directory = resolved;
        resolved = part_resolve(directory, name);
    }
    return resolved;
}

const char *paths_holding(const strings *directories, const char *path) {
    strings_foreach(directory, directories) {
        if (path_below(path, directory))
            return directory;
    }
    return NULL;
}

static int path_compare(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void paths_keep_outermost(strings *paths, const strings *covered) {
    size_t count = paths->count;
    if (count == 0)
        return;
    qsort(paths->items, count, sizeof *paths->items, path_compare);
    paths->count = 0;
    for (size_t i = 0; i < count; i++) {
        // Taking each item leaves a NULL that ends the list of those kept so far.
        auto_free char *path = pointer_take(&paths->items[i]);
        if (!paths_holding(paths, path) && !paths_holding(covered, path))
            paths->items[paths->count++] = pointer_take(&path);
    }
}

static int pattern_add_below(globs *patterns, const char *directory, const char *pattern) {
    auto_free char *whole = malloc(strlen(directory) * 2 + strlen(pattern) + 2);
    if (!whole)
        return -ENOMEM;
    char *end = whole;
    for (; *directory; directory++) {
        if (strchr(GLOB_SPECIALS, *directory))
            *end++ = '\\';
        *end++ = *directory;
    }
    stpcpy(stpcpy(end, "/"), pattern);
    return globs_add(patterns, whole);
}

int pattern_add(globs *patterns, const char *pattern, const char *home) {
    if (pattern[0] != '/' && !text_after(pattern, "~/"))
        return globs_add(patterns, pattern);
    size_t size = strcspn(pattern, GLOB_SPECIALS);
    while (pattern[size] && pattern[size] != '/')
        size--;
    auto_free char *literal = size ? strndup(pattern, size) : strdup("/");
    auto_free char *expanded = literal ? path_expand(literal, home, "/") : NULL;
    auto_free char *written = expanded ? path_tidy(expanded) : NULL;
    auto_free char *resolved = written ? path_canonical(written) : NULL;
    if (!resolved)
        return last_error();
    int r = pattern_add_below(patterns, written, pattern + size);
    if (r < 0 || text_equal(written, resolved))
        return r;
    return pattern_add_below(patterns, resolved, pattern + size);
}
