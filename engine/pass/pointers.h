#pragma once
// Targets that are reached by name: from the declaration, through a symlink, or because a file
// of git's or jj's names them. They wait in a queue, since following one can turn up more.

#include "engine/pass/target.h"

typedef enum {
    POINTER_CONTROL,
    POINTER_STORE, // a git-dir or jj store
    // Control files that name further targets.
    POINTER_GIT_CONFIG,
    POINTER_GIT_FILE,   // "gitdir: PATH"
    POINTER_STORE_FILE, // just the path
    POINTER_ALTERNATES,
    POINTER_TREE_STATE, // jj's; it names trees, and is never queued

    POINTER_SECRET,      // what a link with a secret's name leads to
    POINTER_HOME_SECRET, // closed unless it is out of reach anyway
    POINTER_VAULT,       // closed in any case
} pointer_kind;

typedef struct {
    pointer_kind kind;
    const char *path;
    const char *work_tree; // where a relative core.hooksPath starts, or NULL
    const char *origin;    // or NULL
} lead;

int pointers_add(pass *self, const lead *added);
int pointers_add_link(pass *self, pointer_kind kind, const target *link);
// Queues what entry `found->name` of `directory` names.
void pointers_read_entry(scout *self, pointer_kind kind, int directory, const target *found);
// Until the queue is empty. Not during a walk.
void pointers_follow(pass *self);
