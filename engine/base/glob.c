#include "engine/base/glob.h"

#include <fnmatch.h>

#include "engine/base/cleanup.h"
#include "engine/base/list.h"
#include "engine/base/text.h"
#include "engine/platform/traits.h"

struct glob {
    char *pattern;
    strings parts;
    bool absolute;
    // The last part's literal first and last bytes, or 0. They reject nearly every name at once.
    char first, last;
};

static char literal_or_zero(char byte) {
    return strchr("*?[]\\", byte) ? '\0' : byte;
}

static int glob_parse(const char *pattern, struct glob *glob) {
    glob->absolute = pattern[0] == '/';
    if (!glob->absolute && strings_add(&glob->parts, "**") < 0)
        return -ENOMEM;
    const char *last = NULL;
    while (*(pattern += strspn(pattern, "/"))) {
        size_t size = strcspn(pattern, "/");
        if (size != 1 || pattern[0] != '.') {
            if (strings_adopt(&glob->parts, strndup(pattern, size)) < 0)
                return -ENOMEM;
            last = glob->parts.items[glob->parts.count - 1];
        }
        pattern += size;
    }
    if (!last)
        return -EINVAL;
    glob->first = literal_or_zero(last[0]);
    glob->last = literal_or_zero(last[strlen(last) - 1]);
    return 0;
}

static void glob_clear(struct glob *self) {
    free(self->pattern);
    strings_clear(&self->parts);
}

int globs_add(globs *self, const char *pattern) {
    struct glob glob = {.pattern = strdup(pattern)};
    name_room room;
    int r = glob.pattern ? glob_parse(name_fold(pattern, &room), &glob) : -ENOMEM;
    if (r == 0)
        r = array_reserve(&self->items, &self->capacity, self->count + 1, sizeof glob);
    if (r < 0)
        glob_clear(&glob);
    else
        self->items[self->count++] = glob;
    return r;
}

// A path that is read from its end, without joining its two pieces.
typedef struct {
    const char *start, *end, *name;
} tail;

static bool tail_pop(tail *path, char part[NAME_BYTES_MAX + 1]) {
    const char *from = path->name;
    size_t size = from ? strlen(from) : 0;
    path->name = NULL;
    if (!from) {
        while (path->end > path->start && path->end[-1] == '/')
            path->end--;
        for (; path->end > path->start && path->end[-1] != '/'; size++)
            path->end--;
        from = path->end;
    }
    size = size < NAME_BYTES_MAX ? size : NAME_BYTES_MAX;
    memcpy(part, from, size);
    part[size] = '\0';
    return size > 0;
}

// Backtracks to the latest `**` only, so the time is at most parts times depth.
static bool glob_match(const struct glob *glob, tail path) {
    char part[NAME_BYTES_MAX + 1];
    name_room room;
    char *const *parts = glob->parts.items;
    size_t left = glob->parts.count, retry_left = 0;
    tail retry = {0};
    for (;;) {
        if (left > 0 && text_equal(parts[left - 1], "**")) {
            if (--left == 0)
                return true;
            retry_left = left;
            retry = path;
            continue;
        }
        if (!tail_pop(&path, part))
            return left == 0;
        if (left > 0 && fnmatch(parts[left - 1], name_fold(part, &room), 0) == 0) {
            left--;
            continue;
        }
        if (retry_left == 0)
            return false;
        tail_pop(&retry, part);
        path = retry;
        left = retry_left;
    }
}

const char *globs_match(const globs *self, const char *directory, size_t root_size,
                        const char *name) {
    name_room room;
    name = name_fold(name, &room);
    if (!name[0])
        return NULL;
    char last = name[strlen(name) - 1];
    for (size_t i = 0; i < self->count; i++) {
        const struct glob *glob = &self->items[i];
        if ((glob->first && glob->first != name[0]) || (glob->last && glob->last != last))
            continue;
        const char *start = glob->absolute ? directory : directory + root_size;
        if (glob_match(glob, (tail){start, start + strlen(start), name}))
            return glob->pattern;
    }
    return NULL;
}

void globs_clear(globs *self) {
    for (size_t i = 0; i < self->count; i++)
        glob_clear(&self->items[i]);
    free(self->items);
    *self = (globs){0};
}
