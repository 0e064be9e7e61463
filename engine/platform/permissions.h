#pragma once
// An inode's access control lists, and the entries that the boundary keeps in them.
// Apart from reading and writing, these functions are pure.

#include <stddef.h>
#include <string.h>

#include "engine/base/account.h"
#include "engine/platform/fs.h"
#include "engine/platform/traits.h"

// ACLs with more than PERMISSIONS_FOREIGN_MAX entries in all are refused with -E2BIG.
enum {
    PERMISSIONS_FOREIGN_MAX = 120,
    PERMISSIONS_MAX = PERMISSIONS_FOREIGN_MAX + 10
};

// In a canonical order, so equal permissions have equal bytes. The journal stores those.
typedef struct {
    size_t count;
    permission_entry entries[PERMISSIONS_MAX];
} permissions;

typedef struct {
    uid_t owner, agent;
    gid_t group;
    mode_t umask, former_umask;
} boundary_ids;

// What the agent is to be allowed on an inode.
typedef enum {
    GOAL_KEEP,       // whatever it has now
    GOAL_SHARED,     // read, never write; the mode stays
    GOAL_OPENED,     // the same for a root or share itself, even if it was private
    GOAL_PASSAGE,    // go through this directory, no more
    GOAL_UNWRITABLE, // what it has now, less writing
    GOAL_HELD,       // nothing, until it has been looked at
    GOAL_CLOSED,     // nothing
} access_goal;

// What the agent is to be allowed on what is created in a directory.
typedef enum {
    BIRTH_KEEP,
    BIRTH_PLAIN, // we have no say
    BIRTH_CLOSED,
    BIRTH_READABLE,
} birth_goal;

typedef enum {
    STANCE_UNMARKED, // no entry names the agent
    STANCE_OPEN,
    STANCE_HELD,   // born closed
    STANCE_SEALED, // closed on purpose
} stance;

// Where the file system has no ACLs, reading gives what the mode implies and writing fails.
int permissions_read(int fd, const inode *info, permissions *out);
int permissions_write(int fd, const permissions *before, const permissions *after);

void permissions_shape(permissions *self, const inode *info, const boundary_ids *ids,
                       access_goal goal, birth_goal birth);
// Takes our entries out, giving nobody a right that they lacked without them.
void permissions_strip(permissions *self, const boundary_ids *ids);

stance permissions_stance(const permissions *self, const boundary_ids *ids);
// Whether a directory hands our entries on.
bool permissions_bequeath(const permissions *self, const boundary_ids *ids);
// Whether its owner keeps it from others. `trust_group` lets the owning group's right to read
// count as sharing.
bool permissions_private(const permissions *self, const inode *info, bool trust_group);
// Whether `after` differs only in rights that our entries in `before` have yet to be given.
bool permissions_lag(const permissions *before, const permissions *after, const boundary_ids *ids);

// The entry that decides for the agent, as the system's own tools write it; NULL without memory.
char *permissions_decider(const permissions *self, const inode *info, const account *agent);

static inline size_t permissions_size(const permissions *self) {
    return self->count * sizeof *self->entries;
}

static inline bool permissions_equal(const permissions *a, const permissions *b) {
    return a->count == b->count && memcmp(a->entries, b->entries, permissions_size(a)) == 0;
}

static inline void permissions_copy(permissions *to, const permissions *from) {
    to->count = from->count;
    memcpy(to->entries, from->entries, permissions_size(from));
}
