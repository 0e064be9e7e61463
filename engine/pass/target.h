#pragma once
// Inside a pass: what it found, what is due there, and bringing the two together.

#include "engine/pass/pass.h"
#include "engine/platform/inquiry.h"

typedef struct pass pass;

// One thread's part of a pass.
typedef struct {
    _Alignas(64) pass *pass;
    size_t ok, private_count;
    bool missing; // the last file had no remembered verdict, so the next will hardly have one
    worker *prober;
    buffer probes;
} scout;

typedef struct {
    char *path;
    bool fenced; // the agent may pass, and is denied every other entry
} way;

struct pass {
    pass_request request;
    account agent;
    boundary_ids ids;
    inquiry inquiry;
    uint64_t salt; // verdicts hold for one declaration and one set of credentials
    int64_t started;
    bool whole; // so it meets every name of an inode, and every link to it

    strings tops; // the roots and shares
    way *ways;    // the directories above them, parents first
    size_t way_count, way_capacity;

    atomic_bool unsafe; // a tree may hold an open secret, so no way to it may be opened

    marks *seen;
    pthread_mutex_t lock; // over what follows
    struct pointer *pointers;
    strings revisits;
    struct repository *repositories;
    size_t repository_count, repository_capacity;
    bool claims_known;

    scout scouts[WALK_THREADS_MAX];
};

typedef struct {
    const char *directory, *name; // the whole path may be in `directory`, with an empty name
    int fd;
    inode info;
    bool loaded;
    permissions current;
} target;

typedef struct {
    step_id step;
    access_goal goal;
    birth_goal birth;
    bool lazy;          // the kernel's refusal is enough, whatever the ACL says
    bool lenient;       // while the kernel refuses, a missing entry is only pending
    bool private;       // closed because its owner keeps it so
    bool changed;       // by an earlier part of the same fix
    bool unreachable;   // for now, as a directory above it is held
    int64_t arrived;    // when a directory above it came in from outside, or 0
    const char *manual; // we change nothing here, and this is the fix
    const char *origin; // what led here, if the path does not tell
    const char *rule;   // that its content matches
    const char *scope;  // for the journal, where no root or way covers it
    scope_kind scope_kind;
} duty;

typedef enum {
    SETTLED_LASTING, // ok for as long as the inode is unchanged
    SETTLED_FOR_NOW,
    SETTLED_UNSAFE, // the agent may be able to read what it must not
} settlement;

// Leaves `current` unset, which is a kilobyte.
static inline void target_init(target *self, const char *directory, const char *name, int fd) {
    self->directory = directory;
    self->name = name;
    self->fd = fd;
    self->loaded = false;
}

int target_load(target *self);
// Whether its loaded ACL keeps the agent out, and not merely its mode.
bool target_is_closed(const pass *self, const target *found);
// Observes, fixes or probes it, as the pass's mode says, and adds its row.
settlement target_settle(scout *self, target *found, const duty *due);
// Fixes only what is born in a directory, which must precede its listing. 1 if that changed it.
int target_settle_birth(scout *self, target *found, const duty *due);
// The same as target_settle(), for a target whose verdict is remembered or needs no looking.
void target_vouch(scout *self, const target *found, const duty *due);
// Adds the row and gives true if the agent owns it.
bool target_intruded(scout *self, const target *found, step_id step);
void target_fail(scout *self, const target *found, step_id step, const char *action, int error);

// `circumstances` is all that the verdict depends on besides the inode.
mark_key verdict_key(const pass *self, const inode *info, unsigned circumstances);
// What was remembered, or 0.
unsigned verdict_recall(const pass *self, mark_key key);
void verdict_remember(const pass *self, mark_key key, const inode *info, unsigned verdict);
// Whether any further change to the inode is sure to move its ctime.
bool verdict_can_last(const pass *self, const inode *info);

// Each change of ours comes back as an event, which these two tell from anyone else's.
void echo_expect(const pass *self, int fd);
bool echo_heard(const pass *self, const inode *info);

// Around any use of a pass; the second is due after a failure of the first too.
// -ESRCH if there is no agent to speak of.
int pass_open(pass *self, failure *why);
void pass_close(pass *self);

// True once for each purpose and text in a pass.
bool pass_first_sight(pass *self, const char *purpose, const char *text);
// Has the pass come back to that entry once the walk is over.
int pass_revisit(pass *self, const char *directory, const char *name);
// The root or share that holds `path`, or NULL.
const char *pass_top_of(const pass *self, const char *path);

static inline bool pass_takes(const pass *self, step_id step) {
    return self->request.steps & STEP_BIT(step);
}
