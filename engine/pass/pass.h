#pragma once
// A pass takes the steps over the host once. Plan, apply, witness, attempt and the guard are all
// passes, and differ only in what they do with a target that they have found.

#include <pthread.h>

#include "engine/declaration/policy.h"
#include "engine/journal.h"
#include "engine/marks.h"
#include "engine/rows.h"
#include "engine/walk.h"
#include "engine/worker/worker.h"

// What outlives a pass.
typedef struct {
    journal *journal;
    marks *verdicts; // on inodes as they were at one ctime
    marks *claims;   // the inodes and paths that another name, or the declaration, makes secret
    worker_pool workers;
    pthread_mutex_t readings_lock;
    struct reading *readings;        // what unchanged pointer files said
    pthread_mutex_t inode_locks[64]; // over reading, shaping and writing back one inode's ACL
    atomic_bool cancelled;
    atomic_size_t entries; // looked at by the running job
} pass_memory;

int pass_memory_open(const char *state, pass_memory **out, failure *why);
void pass_memory_close(pass_memory *self);

typedef enum {
    PASS_OBSERVE,
    PASS_FIX,
    PASS_PROBE
} pass_mode;

typedef struct {
    pass_memory *memory;
    const policy *policy;
    pass_mode mode;
    step_set steps;
    bool forget; // use no remembered verdict
    rows *out;
} pass_request;

// Goes over the whole host. Only one of these may run at a time.
// Whatever cannot be checked is an error row; a failure means that nothing was done.
int pass_run(const pass_request *request, failure *why);
