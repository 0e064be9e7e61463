// Each entry is a message {1: name, 2: target}. A bookmark that is only a remote's has a target of
// one empty term, or none.

#include "engine/shared/view.h"

#include <string.h>

#include "engine/base/cleanup.h"

enum {
    LEGACY_WORKING_COPY = 2
};

static int entry_compare(const void *left, const void *right) {
    const view_entry *a = left, *b = right;
    return a->part != b->part             ? (int)a->part - (int)b->part
           : a->name.size != b->name.size ? (a->name.size < b->name.size ? -1 : 1)
                                          : memcmp(a->name.data, b->name.data, a->name.size);
}

static int entry_add(view *self, view_entry entry) {
    static const bytes absent = {"\x1a\x02\x12\x00", 4};
    if (entry.target.size == 0 || bytes_equal(entry.target, absent))
        return 0;
    int r = array_reserve(&self->entries, &self->capacity, self->count + 1, sizeof entry);
    if (r == 0)
        self->entries[self->count++] = entry;
    return r;
}

static int part_parse(view *self, view_part part) {
    bytes rest = {self->text.data, self->text.size}, message;
    int r;
    while ((r = protobuf_next(&rest, part, &message)) > 0) {
        view_entry entry = {.part = part};
        if ((r = protobuf_get(message, 1, &entry.name)) < 0 ||
            (r = protobuf_get(message, 2, &entry.target)) < 0 || (r = entry_add(self, entry)) < 0)
            break;
    }
    return r;
}

int view_parse(view *self) {
    view_entry legacy = {VIEW_WORKSPACE, .name = {"default", strlen("default")}};
    int r = protobuf_get((bytes){self->text.data, self->text.size}, LEGACY_WORKING_COPY,
                         &legacy.target);
    if (r < 0 || (r = entry_add(self, legacy)) < 0 || (r = part_parse(self, VIEW_BOOKMARK)) < 0 ||
        (r = part_parse(self, VIEW_TAG)) < 0 || (r = part_parse(self, VIEW_WORKSPACE)) < 0 ||
        self->count == 0)
        return r;
    qsort(self->entries, self->count, sizeof *self->entries, entry_compare);
    for (size_t i = 1; i < self->count; i++) {
        if (entry_compare(&self->entries[i - 1], &self->entries[i]) == 0)
            return -EBADMSG;
    }
    return 0;
}

bytes view_target(const view *self, const view_entry *named) {
    const view_entry *found =
        self->count ? bsearch(named, self->entries, self->count, sizeof *named, entry_compare)
                    : NULL;
    return found ? found->target : (bytes){"", 0};
}

void view_clear(view *self) {
    buffer_clear(&self->text);
    free(self->entries);
    *self = (view){0};
}
