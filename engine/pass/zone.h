#pragma once
// What a name and the place where it stands say about an entry.

#include "engine/pass/pointers.h"
#include "engine/pass/target.h"

enum {
    ZONE_CONTROL = 1 << 0, // the owner's tools obey what is here
    ZONE_STORE = 1 << 1,   // in a git-dir or jj store, so born readable
    ZONE_GIT_TOP = 1 << 2, // the git-dir itself
    ZONE_OPAQUE = 1 << 3,  // objects and refs, whose names and bytes say nothing
    ZONE_SEALED = 1 << 4,  // out of the agent's reach; only links and owners matter
    ZONE_VAULT = 1 << 5,   // sealed, and every file is a secret
    ZONE_POINTED = 1 << 6, // kept unwritable, not shared
    ZONE_SECRET = 1 << 7,  // of one entry: its name is a secret's
    ZONE_ALLOWED = 1 << 8, // of one entry: secrets.allow lists it
};

// How far a control directory that the agent cannot reach is searched for links that lead out.
enum {
    POINTED_SEALED_DEPTH = 2
};

typedef struct {
    unsigned flags;
    size_t root_size;     // of the path's part that patterns do not see
    unsigned depth_limit; // in a sealed zone; 0 is none
    const char *scope;    // the top of a walk outside the roots
    const char *origin;   // and what led there
    bool held;            // a directory above has yet to be opened
    int64_t arrived;      // when a directory above came in from outside, or 0
} zone;

// The pattern that makes the name a secret's before secrets.allow has its say, or NULL.
const char *zone_name_is_secret(const policy *rules, const char *directory, size_t root_size,
                                const char *name);
// The flags of an entry of a directory in `outer`.
unsigned zone_flags_of(const pass *self, const zone *outer, const char *directory, const char *name,
                       bool is_directory);
// Whether the directory is a git-dir, by what it holds: 1, 0 or a negative errno.
int zone_detect_git(int fd);
// Whether a directory with a secret's name is only a Python environment, as .env often is.
bool zone_is_environment(int fd);
// What kind of file git or jj takes it for; POINTER_CONTROL if it names no other.
pointer_kind zone_pointer_kind(const zone *outer, const char *directory, const char *name);

static inline step_id zone_step(unsigned flags) {
    return flags & (ZONE_SECRET | ZONE_VAULT) ? STEP_DENY_SECRETS
           : flags & ZONE_CONTROL             ? STEP_DENY_CONTROL
                                              : STEP_APPLY_ACL;
}

// The duty at an inode that a pointer leads to.
duty zone_pointed_duty(const pass *self, const zone *where, const target *found, bool lazy);
