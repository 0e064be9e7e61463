#include "engine/pass/revert.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/pass/ways.h"

typedef struct {
    pass_memory *memory;
    rows *out;
    const atomic_bool *stop;
    journal_head head;
    pass *standing; // the boundary that stays, or NULL
    strings trees;  // which are walked on their own
    scope_kind kind;
    atomic_bool incomplete;
} reversal;

static void reversal_report(const reversal *self, const target *found, row_status status,
                            const char *detail) {
    if (!rows_listing(self->out, STEP_APPLY_ACL, status)) {
        rows_tally(self->out, status, 1);
        return;
    }
    auto_free char *path = path_join(found->directory, found->name);
    rows_addf(self->out, STEP_APPLY_ACL, status, path,
              status == ROW_WARN ? "check it with " ACL_SHOW_COMMAND : NULL, "%s", detail);
}

static void reversal_fail(reversal *self, const char *directory, const char *name, int error) {
    if (error >= 0 || error == -ENOENT)
        return;
    auto_free char *path = path_join(directory, name);
    rows_add_error(self->out, STEP_APPLY_ACL, path, "revert it", error);
    self->incomplete = true;
}

// 1 if the boundary that stays has a duty there.
static int target_stays(const reversal *self, const target *found) {
    if (!self->standing)
        return 0;
    mark claim;
    auto_free char *path = path_join(found->directory, found->name);
    auto_free char *parent = path ? path_parent(path) : NULL;
    int r = parent ? claim_find(self->standing, found, &claim) : -ENOMEM;
    if (r < 0)
        return r;
    const way *own = ways_find(self->standing, path), *above = ways_find(self->standing, parent);
    return claim.fresh || (own && own->fenced) || (above && above->fenced) ||
           pass_top_of(self->standing, path) ||
           text_equal(path, self->standing->request.policy->owner.home);
}

static int target_revert(reversal *self, target *found) {
    int r = target_load(found);
    if (r < 0 || (r = target_stays(self, found)) < 0)
        return r;
    bool exact = true,
         marked = permissions_stance(&found->current, &self->head.ids) != STANCE_UNMARKED;
    if (found->info.uid == self->head.ids.agent) {
        if (marked)
            reversal_report(self, found, ROW_WARN, "the agent owns it, so it is left as it is");
        return 0;
    }
    permissions original;
    permissions_copy(&original, &found->current);
    if (r > 0)
        permissions_shape(&original, &found->info, &self->head.ids, GOAL_KEEP, BIRTH_PLAIN);
    else if ((r = journal_restore(self->memory->journal, &found->info, &original, &exact)) < 0)
        return r;
    if (permissions_equal(&original, &found->current)) {
        reversal_report(self, found, ROW_OK, "it has nothing of ours");
        return 0;
    }
    if ((r = permissions_write(found->fd, &found->current, &original)) == 0)
        reversal_report(self, found, exact ? ROW_CHANGED : ROW_WARN,
                        exact
                            ? "our entries are gone"
                            : "our entries are gone, but it has changed since, so the rest stays");
    return r;
}

// Takes `fd` over, which may be a negative errno.
static void entry_revert(reversal *self, const char *directory, const char *name, int opened) {
    auto_close int fd = opened;
    target found;
    target_init(&found, directory, name, fd);
    int r = fd < 0 ? fd : inode_stat(fd, "", &found.info);
    if (r == 0 && !S_ISLNK(found.info.mode))
        r = target_revert(self, &found);
    reversal_fail(self, directory, name, r);
}

static void files_revert(void *context, size_t thread, walk_directory *directory,
                         const walk_entry *entries, size_t count) {
    (void)thread;
    reversal *self = context;
    bool hostile = directory->info.mode & S_IWOTH || directory->info.uid == self->head.ids.agent;
    for (const walk_entry *entry = entries; entry < entries + count; entry++) {
        if (S_ISLNK(entry->type))
            continue;
        int fd =
            S_ISREG(entry->type) && !hostile ? regular_file_open(directory->fd, entry->name) : -1;
        entry_revert(self, directory->path, entry->name,
                     fd >= 0 ? fd : inode_pin(directory->fd, entry->name));
    }
    self->memory->entries += count;
}

static void directory_revert(void *context, size_t thread, walk_directory *directory) {
    (void)thread;
    reversal *self = context;
    if ((directory->parent && strings_contain(&self->trees, directory->path)) ||
        (self->standing && pass_top_of(self->standing, directory->path)))
        return;
    target found;
    target_init(&found, directory->path, "", directory->fd);
    found.info = directory->info;
    int r = target_load(&found);
    // Beside the way, or on a mount that apply did not enter, only a tree that was moved there
    // from a root has entries of ours.
    bool beside = self->kind == SCOPE_WAY ? directory->depth == 1
                                          : directory->parent && directory->info.mount_top;
    bool enter = !beside || (r == 0 && permissions_bequeath(&found.current, &self->head.ids));
    reversal_fail(self, directory->path, "", r < 0 ? r : target_revert(self, &found));
    if (enter)
        reversal_fail(self, directory->path, "", walk_list(directory));
}

static void directory_skip(void *context, walk_directory *parent, const char *name, int error) {
    reversal *self = context;
    // Only a FUSE mount refuses root. Apply got no further here either, so only what was born
    // there since can have entries of ours.
    target found;
    auto_close int fd = error == -ELOOP ? inode_pin(parent->fd, name) : -1;
    target_init(&found, parent->path, name, fd);
    bool untouched = fd >= 0 && inode_stat(fd, "", &found.info) == 0 && target_load(&found) == 0 &&
                     !permissions_bequeath(&found.current, &self->head.ids);
    if (error != -EACCES && !untouched)
        reversal_fail(self, parent->path, name, error);
}

static void scope_revert(reversal *self, const char *path) {
    static const walk_visitor visitor = {0, directory_revert, files_revert, NULL,
                                         .fail = directory_skip};
    auto_close int fd = walk_pin(path);
    if (fd == -ENOENT || fd == -ENOTDIR) {
        if (self->kind != SCOPE_TREE || self->standing)
            return;
        rows_addf(self->out, STEP_APPLY_ACL, ROW_WARN, path,
                  "if it is only moved or unmounted, bring it back and revert again",
                  "it is missing");
        self->incomplete = true;
        return;
    }
    int r = fd < 0                      ? fd
            : self->kind == SCOPE_INODE ? -ENOTDIR
                                        : walk_run(&visitor, self, fd, path, self->stop);
    if (r == -ENOTDIR)
        entry_revert(self, path, "", fd_take(&fd));
    else
        reversal_fail(self, path, "", r);
}

static int reversal_run(reversal *self) {
    journal *book = self->memory->journal;
    int r = journal_heed_clock(book);
    if (r == 0)
        r = journal_withdraw(book);
    if (r == 0)
        r = journal_scopes(book, SCOPE_TREE, &self->trees);
    for (self->kind = 0; r == 0 && self->kind < SCOPE_KIND_COUNT; self->kind++) {
        auto_strings strings paths = {0};
        r = journal_scopes(book, self->kind, &paths);
        strings_foreach(path, &paths) {
            scope_revert(self, path);
        }
    }
    return r < 0 || self->incomplete || *self->stop ? r : journal_clear(book);
}

int revert_all(const pass_request *request, failure *why) {
    pass_memory *memory = request->memory;
    reversal self = {memory, request->out, request->stop, .head = journal_state(memory->journal)};
    int r = self.head.begun ? reversal_run(&self) : 0;
    strings_clear(&self.trees);
    marks_clear(memory->verdicts);
    marks_clear(memory->claims);
    return r < 0 ? failure_set(why, r, "cannot use the journal: %s", strerror(-r)) : 0;
}

static int scope_retire(reversal *self, const char *path) {
    pass *standing = self->standing;
    const way *own = ways_find(standing, path);
    if (pass_top_of(standing, path) || (self->kind == SCOPE_WAY && own && own->fenced) ||
        strings_contain(&standing->request.policy->share, path))
        return 0;
    if (standing->request.mode != PASS_FIX) {
        rows_addf(self->out, STEP_APPLY_ACL, ROW_DRIFT, path, "isolation apply",
                  "it is no longer declared, and still has entries for the agent");
        return 0;
    }
    self->incomplete = false;
    scope_revert(self, path);
    return self->incomplete || *self->stop
               ? 0
               : journal_scope_remove(self->memory->journal, self->kind, path);
}

void revert_undeclared(pass *self) {
    pass_memory *memory = self->request.memory;
    reversal partial = {
        memory, self->request.out, self->request.stop, journal_state(memory->journal),
        self,   .kind = SCOPE_WAY};
    int r = 0;
    for (; r == 0 && partial.head.applied && partial.kind <= SCOPE_TREE; partial.kind++) {
        auto_strings strings paths = {0};
        r = journal_scopes(memory->journal, partial.kind, &paths);
        for (size_t i = 0; r == 0 && i < paths.count; i++)
            r = scope_retire(&partial, paths.items[i]);
    }
    if (r < 0)
        rows_add_error(partial.out, STEP_APPLY_ACL, "journal", "use it", r);
}
