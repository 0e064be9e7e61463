#pragma once
// A pass takes the steps over the host once. Plan, apply, witness, attempt and the guard are all
// passes, and differ only in what they do with a target that they have found.

#include <pthread.h>

#include "engine/declaration/policy.h"
#include "engine/journal.h"
#include "engine/locations.h"
#include "engine/marks.h"
#include "engine/rows.h"
#include "engine/walk.h"
#include "engine/worker/worker.h"

// What outlives a pass.
typedef struct {
    const locations *where;
    struct shared_stores *shared; // set before any pass runs
    journal *journal;
    marks *verdicts;    // on inodes as they were at one ctime
    marks *clean_blobs; // by object id
    marks *claims;      // the inodes and paths that another name, or the declaration, makes secret
    worker_pool workers;
    pthread_mutex_t readings_lock;
    struct reading *readings;        // what unchanged pointer files said
    pthread_mutex_t inode_locks[64]; // over reading, shaping and writing back one inode's ACL
    pthread_mutex_t whole_lock;      // a walk uses every core, so two at once would gain nothing
    atomic_bool cancelled;           // the service is stopping
    atomic_size_t entries;           // looked at by the running job
} pass_memory;

int pass_memory_open(const locations *where, pass_memory **out, failure *why);
void pass_memory_close(pass_memory *self);

typedef enum {
    PASS_OBSERVE,
    PASS_FIX,
    PASS_PROBE
} pass_mode;

// A directory whose entries matter to the boundary.
typedef struct {
    const char *path;
    int fd;
    const inode *info;
    bool way;      // above a root or share, not in one
    bool landmark; // a root, share, git-dir or jj store
    bool store;    // what is made in it is born readable
    bool held;     // the agent cannot enter, and it has yet to be looked at
} pass_directory;

// What the guard adds to a pass. The calls come from the walk's threads.
typedef struct {
    void *context;
    // Before a directory is listed. True unless it was watched like this already.
    bool (*watch)(void *context, const pass_directory *directory, rows *out);
    // Around a change that closes nothing. If the first gives false, the change is left pending.
    bool (*change_begin)(void *context, const char *path, int fd, const inode *info);
    void (*change_end)(void *context);
    // The agent could do what `detail` says from `since` until now.
    void (*exposed)(void *context, const char *path, step_id step, const char *detail,
                    int64_t since);
    bool closing_only; // it will postpone everything, so what is closed needs no look
} pass_guardian;

typedef struct {
    pass_memory *memory;
    const policy *policy;
    pass_mode mode;
    step_set steps;
    bool forget; // use no remembered verdict
    rows *out;
    const atomic_bool *stop;
    const pass_guardian *guardian; // or NULL
    bool guarded;                  // a live guard will give entries to what is safe without them
    bool holdings;                 // search what git and jj hold, too
    bool shallow;                  // only attributes have changed, perhaps by the guard's own hand
} pass_request;

// Goes over the whole host. These run one at a time.
// Whatever cannot be checked is an error row; a failure means that nothing was done.
int pass_run(const pass_request *request, failure *why);
// Goes over just these paths and what is below them, beside any other pass. It sorts `paths`.
int pass_run_paths(const pass_request *request, strings *paths, failure *why);
