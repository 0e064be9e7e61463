#pragma once
// The engine's front door. Every call may be made from any thread.

#include "engine/declaration/policy.h"
#include "engine/events.h"
#include "engine/guard/guard.h"
#include "engine/locations.h"
#include "engine/rows.h"

typedef struct engine engine;

// A worker is this same program, started again without privilege. main() calls this first: it
// returns -1 in the service itself, and otherwise the status to exit with.
int engine_worker_main(int argc, char **argv);

// Reads the declaration and opens the state. `where` must outlive the engine.
// Unless `guarded`, nothing is changed but by a job.
int engine_open(const locations *where, bool guarded, engine **out, failure *why);
// Makes running and later jobs end soon, with -ECANCELED.
void engine_cancel(engine *self);
void engine_close(engine *self);

// Reads the declaration again. On failure the old one stays in force.
int engine_reload(engine *self, failure *why);
// The declaration in force, to be released. This never waits for a job.
policy *engine_policy(engine *self);

typedef enum {
    JOB_PLAN,
    JOB_APPLY,
    JOB_REVERT,
    JOB_WITNESS,
    JOB_ATTEMPT,
    JOB_GUARD_RUN,
    JOB_GUARD_CHECK,
    JOB_KIND_COUNT
} job_kind;

// The report's kind: "plan", "apply" and so on.
const char *job_kind_name(job_kind kind);

typedef struct {
    job_kind kind;
    step_set steps; // plan and apply
    bool full;      // witness: remember nothing
} engine_job;

// Runs a job to its end, on this thread. Jobs run one at a time.
// Plan and apply read the declaration again first. `used` gets the one that was used.
// A failure means that there is no report; -EINVAL is a bad declaration, and nothing was changed.
int engine_run(engine *self, const engine_job *job, rows *out, policy **used, failure *why);

// What the agent may do to an absolute path, and why.
int engine_explain(engine *self, const char *path, json_t **out, failure *why);

// Runs a change of another kind as a job runs: with none beside it.
int engine_alone(engine *self, int (*task)(void *context), void *context);

typedef struct {
    bool applied;        // between the first apply and a revert
    const char *running; // the kind of a running job, or NULL
    size_t entries;      // that it has looked at so far
} engine_state;

// From memory; this never waits for a job.
engine_state engine_observe(engine *self);

// Parts that answer for themselves, for as long as the engine is open.
pass_memory *engine_memory(engine *self);
guard *engine_guard(engine *self);
event_log *engine_log(engine *self);
intrusions *engine_intrusions(engine *self);
