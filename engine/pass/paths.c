#include "engine/pass/paths.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/tree.h"
#include "engine/pass/ways.h"

// With "/" first, so that what is in a directory follows it directly.
static int path_compare(const void *left, const void *right) {
    const unsigned char *a = *(unsigned char *const *)left, *b = *(unsigned char *const *)right;
    for (; *a && *a == *b; a++)
        b++;
    return (*a == '/' ? 1 : *a * 2) - (*b == '/' ? 1 : *b * 2);
}

// Sorts them, and drops those that the visit of another takes in.
static void paths_reduce(strings *paths, bool shallow) {
    if (paths->count < 2)
        return;
    qsort(paths->items, paths->count, sizeof *paths->items, path_compare);
    size_t kept = 1;
    for (size_t i = 1; i < paths->count; i++) {
        const char *below = path_below(paths->items[i], paths->items[kept - 1]);
        if (below && (!below[0] || !shallow))
            free(paths->items[i]);
        else
            paths->items[kept++] = paths->items[i];
    }
    paths->items[paths->count = kept] = NULL;
}

static void entries_visit(pass *self, const char *directory, const strings *names) {
    if (pass_top_of(self, directory)) {
        tree_walk_entries(self, directory, names);
        return;
    }
    strings_foreach(name, names) {
        auto_free char *path = path_join(directory, name);
        if (path && strings_contain(&self->tops, path))
            tree_walk_top(self, path);
        else
            ways_fence_entry(self, directory, name);
    }
}

int paths_visit(pass *self, strings *paths) {
    paths_reduce(paths, self->request.shallow);
    for (size_t next = 0; next < paths->count && !*self->request.stop;) {
        auto_strings strings names = {0};
        auto_free char *directory = path_parent(paths->items[next]);
        if (!directory)
            return -ENOMEM;
        for (const char *name;
             next < paths->count && (name = path_below(paths->items[next], directory)) &&
             !strchr(name, '/');
             next++) {
            if (strings_add(&names, name) < 0)
                return -ENOMEM;
        }
        entries_visit(self, directory, &names);
    }
    return 0;
}

void paths_visit_leftovers(pass *self) {
    pointers_follow(self);
    self->claims_known = true;
    while (self->revisits.count > 0) {
        auto_strings strings paths = self->revisits;
        self->revisits = (strings){0};
        if (paths_visit(self, &paths) < 0)
            rows_add_error(self->request.out, STEP_APPLY_ACL, paths.items[0], "look at it",
                           -ENOMEM);
        pointers_follow(self);
    }
}
