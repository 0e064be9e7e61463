#pragma once
// What the owner can ask of a lane, of either kind. docs/workspaces.md describes the answers.

#include "engine/workspace/lane.h"

// All but `directory` may be NULL.
typedef struct {
    const char *directory; // absolute; in the repository, or in one of its lanes
    const char *name, *from, *expect, *message, *git, *jj;
    bool shared, discard, summary, text;
} lane_order;

// It adds to `answer`, and leaves the lane as it is now in `subject`.
typedef int lane_task(lane_job *job, const lane_order *order, lane *subject, json_t *answer);
lane_task lane_open, lane_diff, lane_sync, lane_park, lane_accept, lane_close;

// Runs a task with no job beside it.
int lane_task_run(engine *host, lane_task *task, const lane_order *order, json_t **answer,
                  failure *why);

// For the tasks.

// Finds the order's lane in the record, ready or not. It gives 1 if there is none, with `why`
// filled in and only `repository` set, and also `git_dir` and `uses_jj` unless `quick`.
// If `quick` it runs no program, and so may miss a lane that was opened from another worktree.
int lane_find(lane_job *job, const lane_order *order, bool quick, lane *out);
// Finds a lane that is ready, and checks its repository.
int lane_enter(lane_job *job, const lane_order *order, lane *out);
// 1 if closing would lose work, else 0. `state` gets a thorough look.
int lane_holds_work(lane_job *job, const lane *self, lane_state *state);
// Sets "name", "repository", "path" and "kind".
int lane_fields_add(const lane *self, json_t *object);
int lane_conflicts_refuse(lane_job *job, const lane *self);
int lane_save(lane_job *job, const lane *self);

static inline int field_set(json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) < 0 ? -ENOMEM : 0;
}
