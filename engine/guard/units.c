#include "engine/guard/units.h"

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/platform/activity.h"

// A program that never stops making files must not keep the rest closed for good.
#define PATIENCE (5 * SECOND)

static const char *top_of(const policy *rules, const char *path) {
    const char *root = paths_holding(&rules->roots, path);
    return root ? root : paths_holding(&rules->share, path);
}

// Only timing depends on the answer, so going by path is safe here.
static bool is_repository(const char *directory) {
    static const char *const stores[] = {".git", ".jj"};
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        auto_free char *path = path_join(directory, stores[i]);
        inode info;
        if (path && inode_stat(AT_FDCWD, path, &info) == 0)
            return true;
    }
    return false;
}

// The path of the unit that `directory` is in, or NULL outside the roots and without memory.
static char *unit_locate(const policy *rules, const char *directory) {
    const char *top = top_of(rules, directory);
    char *path = top ? strdup(directory) : NULL;
    if (!path)
        return NULL;
    size_t top_size = strlen(top);
    while (!is_repository(path)) {
        if (strlen(path) == top_size) {
            free(path);
            size_t first = directory[top_size] ? 1 + strcspn(directory + top_size + 1, "/") : 0;
            return strndup(directory, top_size + first);
        }
        *strrchr(path, '/') = '\0';
    }
    return path;
}

// tar fails on a file whose ctime moves while it reads.
static bool program_minds_ctime(const char *name) {
    return TEXT_IS_ONE_OF(name, "git", "jj", "tar", "gtar", "bsdtar");
}

// These can run for hours, under an editor or a pager, and change nothing.
static bool command_does_work(const strings *arguments) {
    size_t at = 1;
    for (; at < arguments->count && arguments->items[at][0] == '-'; at++)
        at += TEXT_IS_ONE_OF(arguments->items[at], "-c", "-C", "-R", "--git-dir", "--work-tree");
    return at >= arguments->count ||
           !TEXT_IS_ONE_OF(arguments->items[at], "blame", "cat-file", "check-attr", "check-ignore",
                           "credential-cache--daemon", "daemon", "diff", "fsmonitor--daemon",
                           "grep", "help", "log", "reflog", "show");
}

bool unit_in_use(const policy *rules, const char *path) {
    auto_account account agent = {0};
    auto_strings strings places = {0};
    if (account_by_name(rules->agent, &agent) < 0 ||
        activity_places(&(process_filter){program_minds_ctime, command_does_work, agent.uid},
                        &places) < 0)
        return true;
    strings_foreach(place, &places) {
        auto_free char *used = unit_locate(rules, place);
        // `git clone` starts in the directory above, and must not hold up a whole root.
        if (used && path_below(path, used) &&
            (!text_equal(used, top_of(rules, used)) || is_repository(used)))
            return true;
    }
    return false;
}

unit *units_get(guard *self, const char *directory) {
    auto_free char *located = unit_locate(self->rules, directory);
    const char *path = located ? located : directory;
    size_t size = strlen(path);
    unit *found;
    HASH_FIND(hh, self->units, path, size, found);
    if (found || !(found = calloc(1, sizeof *found + size + 1)))
        return found;
    memcpy(found->path, path, size);
    HASH_ADD_KEYPTR(hh, self->units, found->path, size, found);
    if (!found->hh.tbl)
        free(pointer_take(&found));
    return found;
}

void unit_stir(unit *self, mark_key name, int64_t now) {
    for (size_t i = 0; name && i < COUNT_OF(self->recent_names); i++) {
        if (self->recent_names[i] == name)
            return;
    }
    if (name)
        self->recent_names[self->recent_at++ % COUNT_OF(self->recent_names)] = name;
    self->stirred = now;
}

void unit_enqueue(guard *self, unit *where, const char *path, int64_t now) {
    strings *waiting = where ? &where->waiting : NULL;
    if (waiting && waiting->count > 0 && text_equal(waiting->items[waiting->count - 1], path))
        return;
    if (!waiting || self->waiting >= QUEUE_MAX || strings_add(waiting, path) < 0) {
        guard_ask_full_pass(self);
        return;
    }
    self->waiting++;
    if (waiting->count == 1) {
        where->waiting_since = now;
        pthread_cond_signal(&self->tender_work);
    }
}

int64_t unit_due(const unit *self) {
    if (self->waiting.count == 0)
        return NEVER;
    int64_t quiet =
        (self->stirred > self->waiting_since ? self->stirred : self->waiting_since) + QUIET;
    return quiet < self->waiting_since + PATIENCE ? quiet : self->waiting_since + PATIENCE;
}

bool unit_overdue(const unit *self, int64_t now) {
    return self->waiting.count > 0 && now >= self->waiting_since + PATIENCE;
}

void units_prune(guard *self, bool all) {
    int64_t now = clock_now(CLOCK_MONOTONIC);
    unit *each, *next;
    self->unit_epoch++;
    HASH_ITER(hh, self->units, each, next) {
        if (!all &&
            (each->waiting.count > 0 || each == self->opening || each->stirred + QUIET > now))
            continue;
        self->waiting -= each->waiting.count;
        HASH_DEL(self->units, each);
        strings_clear(&each->waiting);
        free(each);
    }
}
