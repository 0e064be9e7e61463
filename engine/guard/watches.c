#include "engine/guard/watches.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/watch.h"

watch *watches_find(guard *self, int id) {
    watch *found;
    HASH_FIND_INT(self->watches, &id, found);
    return found;
}

static watch *watch_new(guard *self, int id) {
    watch *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->id = id;
    HASH_ADD_INT(self->watches, id, made);
    if (!made->hh.tbl)
        free(pointer_take(&made));
    return made;
}

int watches_add(guard *self, const pass_directory *directory, bool opening) {
    int id = watcher_add(self->watcher, directory->fd, !directory->way);
    if (id < 0)
        return id;
    watch *entry = watches_find(self, id);
    bool moved = !entry || !text_equal(entry->path, directory->path);
    // Events in a held directory are ignored, so a look that a later one has overtaken must not
    // be able to mark it held again.
    bool held = directory->held && !opening && (moved || entry->held);
    if (moved) {
        auto_free char *path = strdup(directory->path);
        if (!path || (!entry && !(entry = watch_new(self, id))))
            return -ENOMEM;
        free(entry->path);
        entry->path = pointer_take(&path);
        entry->unit = NULL;
    }
    bool changed = moved || entry->held != held || entry->store != directory->store;
    entry->way = directory->way;
    entry->store = directory->store;
    entry->held = held;
    entry->seen_in = self->full_count;
    return changed;
}

// Adding is the only way to ask. It changes nothing where there is a watch, and is undone if not.
int watches_cover(guard *self, const pass_directory *directory) {
    int id = watcher_add(self->watcher, directory->fd, false);
    if (id < 0 || watches_find(self, id))
        return id < 0 ? id : 1;
    watcher_remove(self->watcher, id);
    return 0;
}

void watches_forget(guard *self, watch *gone) {
    HASH_DEL(self->watches, gone);
    free(gone->path);
    free(gone);
}

void watches_sweep(guard *self) {
    watch *each, *next;
    HASH_ITER(hh, self->watches, each, next) {
        if (each->seen_in != self->full_count) {
            watcher_remove(self->watcher, each->id);
            watches_forget(self, each);
        }
    }
}

void watches_clear(guard *self) {
    watch *each, *next;
    HASH_ITER(hh, self->watches, each, next) {
        watches_forget(self, each);
    }
}
