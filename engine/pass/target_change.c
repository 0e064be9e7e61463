#include "engine/pass/target_change.h"

#include "engine/base/cleanup.h"

void target_want(const scout *self, const target *found, access_goal goal, birth_goal birth,
                 permissions *wanted) {
    permissions_copy(wanted, &found->current);
    permissions_shape(wanted, &found->info, &self->pass->ids, goal, birth);
}

// The look may be a while old, and writing back a stale ACL would undo a chmod.
// -EAGAIN if a closed file has changed meanwhile, since then it is no longer the one we judged.
static int target_refresh(const scout *self, target *found, access_goal goal) {
    inode now;
    int r = inode_stat(found->fd, "", &now);
    if (r < 0)
        return r;
    bool file = !S_ISDIR(now.mode);
    bool moved = now.changed != found->info.changed || now.mode != found->info.mode;
    if (!moved && (!file || now.links == 1))
        return 0;
    const boundary_ids *ids = &self->pass->ids;
    stance was = permissions_stance(&found->current, ids);
    found->info = now;
    found->loaded = false;
    if ((r = target_load(found)) < 0 || goal != GOAL_SHARED)
        return r;
    stance is = permissions_stance(&found->current, ids);
    bool closed = is == STANCE_HELD || is == STANCE_SEALED;
    return closed && (is != was || (moved && file)) ? -EAGAIN : 0;
}

static int target_write(const scout *self, target *found, const duty *due, access_goal goal) {
    journal *book = self->pass->request.memory->journal;
    int r = target_refresh(self, found, goal);
    if (r < 0)
        return r;
    permissions wanted;
    target_want(self, found, goal, due->birth, &wanted);
    if (permissions_equal(&wanted, &found->current))
        return 0;
    if (wanted.count > PERMISSIONS_FOREIGN_MAX)
        return -E2BIG;
    if ((due->scope && (r = journal_scope_add(book, due->scope_kind, due->scope)) < 0) ||
        (r = journal_note(book, &found->info, &found->current, &wanted)) < 0 ||
        (r = permissions_write(found->fd, &found->current, &wanted)) < 0)
        return r;
    permissions_copy(&found->current, &wanted);
    return 1;
}

int target_change(const scout *self, target *found, const duty *due, access_goal goal) {
    pass_memory *memory = self->pass->request.memory;
    pthread_mutex_t *lock =
        &memory->inode_locks[found->info.number % COUNT_OF(memory->inode_locks)];
    pthread_mutex_lock(lock);
    int r = target_write(self, found, due, goal);
    pthread_mutex_unlock(lock);
    return r;
}

int target_settle_birth(scout *self, target *found, const duty *due) {
    if (self->pass->request.mode != PASS_FIX || !pass_takes(self->pass, due->step))
        return 0;
    int r = target_load(found);
    if (r < 0)
        return r;
    permissions wanted;
    target_want(self, found, GOAL_KEEP, due->birth, &wanted);
    if (permissions_equal(&wanted, &found->current) ||
        (r = target_change(self, found, due, GOAL_KEEP)) <= 0)
        return r;
    // So that our own change is no reason to read it again. Another's chmod still is.
    inode now;
    if (inode_stat(found->fd, "", &now) == 0)
        found->info.changed = now.changed;
    return r;
}

int target_adopt(const scout *self, const target *found) {
    journal *book = self->pass->request.memory->journal;
    int64_t since = journal_state(book).since;
    // Looked at again, as we may have changed it under another name meanwhile.
    inode now = found->info;
    int r = inode_predates(&now, since) ? inode_stat(found->fd, "", &now) : 0;
    return r < 0 || !inode_predates(&now, since)
               ? r
               : journal_note(book, &now, &found->current, &found->current);
}
