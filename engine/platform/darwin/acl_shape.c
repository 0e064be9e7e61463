// Which extended ACL entries an inode gets.
//
// Ours are the agent's denies and the shared group's allows. The kernel reads an ACL from the top
// and falls back on the mode, so the denies go first. A file that was born closed has inherited
// both; one that we closed has only the deny.
//
// Entries that were inherited look different from those that we write, and any change moves a
// ctime. So ours are read into `terms`, and written anew only if those change.

#include "engine/platform/darwin/acl_shape.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    MAY_ENTER = MAY_LOOK | MAY_EXECUTE,
    MAY_ANYTHING = MAY_ENTER | MAY_CHANGE,
    TO_DIRECTORIES = ENTRY_TO_DIRECTORIES | ENTRY_NOT_HERE,
    TO_BOTH = ENTRY_TO_FILES | TO_DIRECTORIES,
};

// The rights that entries of one kind name: on the inode, and on all that is born below it.
typedef struct {
    uint32_t here, files, directories;
} reach;

typedef struct {
    reach denied, allowed;
} terms;

static bool entry_is(const permission_entry *entry, unsigned kind) {
    return (entry->flags & ENTRY_KIND) == kind;
}

static bool entry_denies_user(const permission_entry *entry, uid_t user) {
    return entry_is(entry, ENTRY_DENY) && entry->who.kind == PRINCIPAL_USER &&
           entry->who.id == user;
}

static bool entry_is_ours(const permission_entry *entry, const boundary_ids *ids) {
    return entry_denies_user(entry, ids->agent) ||
           (entry_is(entry, ENTRY_ALLOW) && entry->who.kind == PRINCIPAL_GROUP &&
            entry->who.id == ids->group);
}

static terms terms_read(const permissions *self, const boundary_ids *ids) {
    terms found = {0};
    for (const permission_entry *each = self->entries; each < self->entries + self->count; each++) {
        if (!entry_is_ours(each, ids))
            continue;
        reach *into = entry_is(each, ENTRY_DENY) ? &found.denied : &found.allowed;
        into->here |= each->flags & ENTRY_NOT_HERE ? 0 : each->rights;
        into->files |= each->flags & ENTRY_TO_FILES ? each->rights : 0;
        into->directories |= each->flags & ENTRY_TO_DIRECTORIES ? each->rights : 0;
    }
    return found;
}

// Whether the kernel will do as the terms say: no allow comes before a deny of ours, and what is
// handed on reaches every depth.
static bool terms_hold(const permissions *self, const boundary_ids *ids) {
    bool allowed = false;
    for (const permission_entry *each = self->entries; each < self->entries + self->count; each++) {
        bool shallow = each->flags & ENTRY_ONE_LEVEL ||
                       (each->flags & (ENTRY_TO_FILES | ENTRY_TO_DIRECTORIES)) == ENTRY_TO_FILES;
        if ((allowed && entry_denies_user(each, ids->agent)) ||
            (shallow && entry_is_ours(each, ids)))
            return false;
        allowed |= entry_is(each, ENTRY_ALLOW);
    }
    return true;
}

// Gives the place after it. An entry without rights is left out.
static size_t entry_insert(permissions *self, size_t at, principal who, uint32_t flags,
                           uint32_t rights) {
    if (rights == 0)
        return at;
    permission_entry *entry = &self->entries[at];
    memmove(entry + 1, entry, (self->count++ - at) * sizeof *entry);
    *entry = (permission_entry){who, flags, rights};
    return at + 1;
}

// A new directory does not take over an entry that is for files alone, so those are for both. The
// right to search has an entry of its own, or new files could be executed.
static void reach_insert(permissions *self, size_t at, principal who, uint32_t kind, reach rights) {
    at = entry_insert(self, at, who, kind, rights.here);
    at = entry_insert(self, at, who, kind | TO_BOTH, rights.files);
    entry_insert(self, at, who, kind | TO_DIRECTORIES, rights.directories & ~rights.files);
}

// The canonical order is denies, allows, and then what was inherited. Others' entries keep theirs.
static void terms_write(permissions *self, const boundary_ids *ids, const terms *wanted) {
    permissions_strip(self, ids);
    size_t at = 0;
    while (at < self->count && !(self->entries[at].flags & ENTRY_INHERITED))
        at++;
    reach_insert(self, at, (principal){.kind = PRINCIPAL_GROUP, .id = ids->group}, ENTRY_ALLOW,
                 wanted->allowed);
    reach_insert(self, 0, (principal){.kind = PRINCIPAL_USER, .id = ids->agent}, ENTRY_DENY,
                 wanted->denied);
}

// A file gets the right to execute only where its group has it and others lack it.
static uint32_t rights_to_read(const inode *info) {
    bool executes = S_ISDIR(info->mode) || (info->mode & (S_IXGRP | S_IXOTH)) == S_IXGRP;
    return executes ? MAY_ENTER : MAY_LOOK;
}

static void access_shape(terms *self, const inode *info, access_goal goal) {
    uint32_t *denied = &self->denied.here, *allowed = &self->allowed.here;
    switch (goal) {
    case GOAL_KEEP:
        break;
    case GOAL_SHARED:
    case GOAL_OPENED:
        *denied = MAY_CHANGE;
        *allowed = rights_to_read(info);
        break;
    case GOAL_PASSAGE:
        *denied = MAY_CHANGE | MAY_LOOK;
        *allowed = S_ISDIR(info->mode) ? MAY_EXECUTE : 0;
        break;
    case GOAL_UNWRITABLE:
        *denied |= MAY_CHANGE;
        // No mode holds an entry down, so a chmod that made it private is followed here.
        *allowed &= S_ISDIR(info->mode) || info->mode & (S_IRWXG | S_IRWXO) ? MAY_ENTER : 0;
        break;
    case GOAL_HELD:
        *denied = MAY_ANYTHING;
        *allowed = S_ISDIR(info->mode) ? MAY_ENTER : MAY_LOOK;
        break;
    case GOAL_CLOSED:
        *denied = MAY_ANYTHING;
        *allowed = 0;
        break;
    }
}

static void birth_shape(terms *self, birth_goal birth) {
    bool plain = birth == BIRTH_PLAIN;
    self->denied.files = plain ? 0 : birth == BIRTH_CLOSED ? MAY_ANYTHING : MAY_CHANGE;
    self->denied.directories = self->denied.files;
    self->allowed.files = plain ? 0 : MAY_LOOK;
    self->allowed.directories = plain ? 0 : MAY_ENTER;
}

void permissions_shape(permissions *self, const inode *info, const boundary_ids *ids,
                       access_goal goal, birth_goal birth) {
    bool bears = S_ISDIR(info->mode) && birth != BIRTH_KEEP;
    terms now = terms_read(self, ids), wanted = now;
    access_shape(&wanted, info, goal);
    if (bears)
        birth_shape(&wanted, birth);
    if (memcmp(&now, &wanted, sizeof now) != 0 ||
        ((bears || goal != GOAL_KEEP) && !terms_hold(self, ids)))
        terms_write(self, ids, &wanted);
}

void permissions_strip(permissions *self, const boundary_ids *ids) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!entry_is_ours(&self->entries[i], ids))
            self->entries[kept++] = self->entries[i];
    }
    self->count = kept;
}

stance permissions_stance(const permissions *self, const boundary_ids *ids) {
    terms now = terms_read(self, ids);
    if (now.denied.here == 0)
        return STANCE_UNMARKED;
    if (~now.denied.here & (MAY_READ | MAY_EXECUTE) || !terms_hold(self, ids))
        return STANCE_OPEN;
    return now.allowed.here & MAY_READ ? STANCE_HELD : STANCE_SEALED;
}

bool permissions_bequeath(const permissions *self, const boundary_ids *ids) {
    return terms_read(self, ids).denied.files != 0;
}

// On macOS every person's group is staff, so the owning group's right does mean sharing.
bool permissions_private(const permissions *self, const inode *info, bool trust_group) {
    (void)self;
    mode_t others = S_ISDIR(info->mode) ? S_IROTH | S_IXOTH : S_IROTH,
           group = (mode_t)(others << 3);
    return (info->mode & others) != others && (!trust_group || (info->mode & group) != group);
}

static bool births_equal(reach a, reach b) {
    return a.files == b.files && a.directories == b.directories;
}

bool permissions_lag(const permissions *before, const permissions *after, const boundary_ids *ids) {
    terms was = terms_read(before, ids), is = terms_read(after, ids);
    return was.denied.here != 0 && terms_hold(before, ids) &&
           !(is.denied.here & ~was.denied.here) && !(was.allowed.here & MAY_CHANGE) &&
           births_equal(was.denied, is.denied) && births_equal(was.allowed, is.allowed);
}

bool permissions_may_let_change(const permissions *self, uid_t user) {
    uint32_t denied = 0;
    for (const permission_entry *each = self->entries; each < self->entries + self->count; each++) {
        bool anothers = each->who.kind == PRINCIPAL_USER && each->who.id != user;
        if (anothers || each->flags & ENTRY_NOT_HERE)
            continue;
        uint32_t rights =
            each->rights & (MAY_GENERIC_ALL | MAY_GENERIC_WRITE) ? MAY_CHANGE : each->rights;
        if (entry_denies_user(each, user))
            denied |= each->rights;
        else if (entry_is(each, ENTRY_ALLOW) && rights & MAY_CHANGE & ~denied)
            return true;
    }
    return false;
}

void permissions_for_reader(permissions *self, uid_t reader, bool inherited) {
    self->count = 0;
    reach_insert(self, 0, (principal){.kind = PRINCIPAL_USER, .id = reader}, ENTRY_ALLOW,
                 inherited ? (reach){MAY_ENTER, MAY_LOOK, MAY_ENTER} : (reach){.here = MAY_ENTER});
}
