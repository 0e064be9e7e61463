// The steps at a file. This is the hot path: with its verdict remembered, a file costs one stat.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/tree.h"

typedef enum {
    FILE_UNKNOWN,
    FILE_SHARED,
    FILE_PRIVATE,
    FILE_SECRET,
    FILE_POINTED
} file_verdict;

typedef struct {
    scout *scout;
    const zone *where;
    int fd;
    const char *directory;
    bool hostile;
} file_place;

int tree_claim_ruling(pass *self, const target *found) {
    mark claim;
    int r = claim_find(self, found, &claim);
    if (r < 0)
        return r;
    stance now = permissions_stance(&found->current, &self->ids);
    bool linked = !S_ISDIR(found->info.mode) && found->info.links > 1;
    if (!self->whole || claim.value == CLAIM_RESERVED)
        return claim.value || (now == STANCE_SEALED && linked) ? CLAIM_SECRET : CLAIM_NONE;
    if (claim.fresh)
        return CLAIM_ELSEWHERE;
    // The name that makes it a secret may lie further on, so what is closed opens only at the end.
    if (self->claims_known ||
        !(claim.value || now == STANCE_SEALED || (now == STANCE_HELD && linked)))
        return CLAIM_NONE;
    pthread_mutex_lock(&self->lock);
    r = strings_adopt(&self->doubts, path_join(found->directory, found->name));
    pthread_mutex_unlock(&self->lock);
    return r < 0 ? r : CLAIM_ELSEWHERE;
}

// A second name may be one that the agent made for a file that it could not reach. Where the
// umask hides every file from others, git's and pnpm's own links must still count.
static bool links_are_honest(const pass *self, const target *found, unsigned flags) {
    return found->info.links == 1 ||
           (self->ids.umask & S_IROTH &&
            (flags & ZONE_OPAQUE || strstr(found->directory, "/node_modules/")));
}

static duty file_duty(const file_place *place, const target *found, unsigned flags,
                      file_verdict verdict) {
    const pass *shared = place->scout->pass;
    switch (verdict) {
    case FILE_SECRET:
        return (duty){.step = STEP_DENY_SECRETS,
                      .goal = GOAL_CLOSED,
                      .scope = place->where->scope,
                      .scope_kind = SCOPE_TARGET};
    case FILE_POINTED:
        return zone_pointed_duty(shared, place->where, found,
                                 pass_top_of(shared, found->directory));
    case FILE_PRIVATE:
        // A chmod must not be enough to make a control file writable.
        if (flags & ZONE_CONTROL && S_ISREG(found->info.mode) && !(found->info.mode & 077))
            return (duty){.step = STEP_DENY_CONTROL, .goal = GOAL_UNWRITABLE, .private = true};
        return (duty){.step = zone_step(flags), .goal = GOAL_CLOSED, .lazy = true, .private = true};
    default:
        return (duty){.step = zone_step(flags), .goal = GOAL_SHARED};
    }
}

// FILE_UNKNOWN if it is left to another part of the pass.
static int file_classify(const file_place *place, target *found, unsigned flags, bool *lasting) {
    pass *shared = place->scout->pass;
    if (flags & (ZONE_SECRET | ZONE_VAULT))
        return FILE_SECRET;
    if (flags & ZONE_POINTED)
        return FILE_POINTED;
    if (!S_ISREG(found->info.mode))
        return FILE_PRIVATE;
    int r = target_load(found);
    if (r < 0)
        return r;
    bool trust_group =
        found->info.uid == shared->ids.owner && links_are_honest(shared, found, flags);
    if (permissions_private(&found->current, &found->info, trust_group))
        return FILE_PRIVATE;
    if ((r = tree_claim_ruling(shared, found)) < 0)
        return r;
    *lasting = r == CLAIM_NONE;
    return r == CLAIM_NONE ? FILE_SHARED : r == CLAIM_SECRET ? FILE_SECRET : FILE_UNKNOWN;
}

static int file_open(const file_place *place, target *found) {
    // Opening git's index would break the guard's own lease on it.
    bool index = place->where->flags & ZONE_GIT_TOP && text_equal(found->name, "index");
    bool direct = S_ISREG(found->info.mode) && !place->hostile && !index;
    found->fd = direct ? regular_file_open(place->fd, found->name) : -EAGAIN;
    if (found->fd == -EAGAIN) // or somebody holds a lease on it
        found->fd = inode_pin(place->fd, found->name);
    int r = found->fd < 0 ? found->fd : inode_stat(found->fd, "", &found->info);
    bool replaced =
        r == -ELOOP || (r == 0 && (S_ISDIR(found->info.mode) || S_ISLNK(found->info.mode)));
    return replaced ? -ENOENT : r;
}

// Gives a settlement, or a negative errno.
static int file_examine(const file_place *place, target *found, unsigned flags) {
    scout *self = place->scout;
    int r = file_open(place, found);
    auto_close int fd = found->fd;
    if (r < 0)
        return r;
    if (target_intruded(self, found, zone_step(flags)))
        return SETTLED_FOR_NOW;
    bool lasting = true;
    int verdict = file_classify(place, found, flags, &lasting);
    if (verdict <= FILE_UNKNOWN)
        return verdict < 0 ? verdict : SETTLED_FOR_NOW;
    duty due = file_duty(place, found, flags, (file_verdict)verdict);
    due.unreachable = place->where->held;
    due.arrived = place->where->arrived;
    settlement outcome = target_settle(self, found, &due);
    if (outcome == SETTLED_LASTING && lasting)
        verdict_remember(self->pass, verdict_key(self->pass, &found->info, flags), &found->info,
                         (unsigned)verdict);
    return (int)outcome;
}

static int symlink_visit(const file_place *place, target *found, unsigned flags) {
    if (flags & ZONE_VAULT || !(flags & (ZONE_CONTROL | ZONE_SECRET)))
        return SETTLED_FOR_NOW;
    pointer_kind kind = flags & ZONE_SECRET
                            ? POINTER_SECRET
                            : zone_pointer_kind(place->where, found->directory, found->name);
    int r = pointers_add_link(place->scout->pass, kind, found);
    return r < 0 ? r : SETTLED_FOR_NOW;
}

static int file_visit(const file_place *place, target *found, unsigned flags, mode_t type) {
    scout *self = place->scout;
    pass *shared = self->pass;
    if (S_ISLNK(type))
        return symlink_visit(place, found, flags);
    int r = inode_stat(place->fd, found->name, &found->info);
    if (r < 0)
        return r;
    if (target_intruded(self, found, zone_step(flags)) ||
        (shared->request.shallow && echo_heard(shared, &found->info)))
        return SETTLED_FOR_NOW;
    bool regular = S_ISREG(found->info.mode);
    if (flags & ZONE_CONTROL && regular) {
        pointer_kind kind = zone_pointer_kind(place->where, found->directory, found->name);
        if (kind != POINTER_CONTROL)
            pointers_read_entry(self, kind, place->fd, found);
    }
    bool secret = flags & (ZONE_SECRET | ZONE_VAULT), linked = found->info.links > 1;
    if (secret && (r = claim_inode(shared, &found->info)) < 0)
        return r;
    // Behind a closed directory only another name could let the agent at it.
    bool reachable =
        !(flags & ZONE_SEALED) || (secret && (linked || shared->request.mode == PASS_PROBE));
    if (!reachable || (flags & ZONE_POINTED && !regular))
        return SETTLED_FOR_NOW;
    unsigned verdict = verdict_recall(shared, verdict_key(shared, &found->info, flags));
    if (verdict == FILE_UNKNOWN)
        return file_examine(place, found, flags);
    duty due = file_duty(place, found, flags, (file_verdict)verdict);
    target_vouch(self, found, &due);
    return SETTLED_LASTING;
}

bool tree_files_settle(scout *self, const zone *where, int fd, const char *directory, bool hostile,
                       const walk_entry *entries, size_t count) {
    const file_place place = {self, where, fd, directory, hostile};
    bool safe = true;
    for (const walk_entry *entry = entries; entry < entries + count; entry++) {
        target found;
        target_init(&found, directory, entry->name, -1);
        unsigned flags = zone_flags_of(self->pass, where, directory, entry->name, false);
        int r = file_visit(&place, &found, flags, entry->type);
        if (r == -ENOENT)
            continue;
        if (r < 0)
            target_fail(self, &found, zone_step(flags), "look at it", r);
        safe &= r >= 0 && r != SETTLED_UNSAFE;
    }
    self->pass->request.memory->entries += count;
    return safe;
}
