#pragma once
// What revert needs, written ahead of each change. Every call may be made from any thread.
//
// A scope says where our entries may be, which also covers the files that inherit them later.
// For nearly every inode, taking our entries out gives back exactly what it had. The few for which
// it would not, such as a secret whose mode was narrowed, get a record of their own.

#include "engine/base/failure.h"
#include "engine/base/list.h"
#include "engine/platform/permissions.h"

typedef struct journal journal;

// In the order of reverting: parents first. The journal stores these numbers.
typedef enum {
    SCOPE_WAY,    // a directory above a root, and its entries
    SCOPE_TREE,   // a root or share, and all below
    SCOPE_TARGET, // what a pointer leads to, and all below
    SCOPE_INODE,
    SCOPE_KIND_COUNT,
} scope_kind;

typedef struct {
    bool begun;   // there may be something to revert
    bool applied; // and no revert has started
    boundary_ids ids;
    unsigned steps; // that have been applied, which the guard keeps up
    int64_t since;  // an inode that has not changed since then has nothing of ours
} journal_head;

int journal_open(const char *state, journal **out, failure *why);
void journal_close(journal *self);
journal_head journal_state(journal *self);

// Before an apply. -EEXIST if the boundary stands for another agent or group.
int journal_begin(journal *self, const boundary_ids *ids, unsigned steps);
// Before a change. Once the clock is found set back, no ctime counts as older than the journal.
int journal_heed_clock(journal *self);
// Notes further steps, if the boundary stands.
int journal_add_steps(journal *self, unsigned steps);
// After an apply that has brought every default ACL to this umask.
int journal_set_umask(journal *self, mode_t umask);
// Before a revert, and after one that has left nothing.
int journal_withdraw(journal *self);
int journal_clear(journal *self);

int journal_scope_add(journal *self, scope_kind kind, const char *path);
int journal_scope_remove(journal *self, scope_kind kind, const char *path);
// Sorted, so that a directory comes before what it holds.
int journal_scopes(journal *self, scope_kind kind, strings *out);

// Before `before` is replaced by `after`. With both the same it keeps entries for the agent that
// are older than the journal from being taken for ours.
int journal_note(journal *self, const inode *info, const permissions *before,
                 const permissions *after);
// Turns what an inode has now into what it is to get back. `exact` is false if it had a record
// and has been changed by someone else since.
int journal_restore(journal *self, const inode *info, permissions *current, bool *exact);
