#pragma once
// The owner's repository: finding it, and reading it as the owner.

#include "engine/workspace/lane.h"

// The top of the working tree, or the bare git-dir, that holds this canonical directory.
// It runs no program. -ENOENT if there is none.
int repository_find(const char *directory, char **top);
// Checks `repository`, and fills in `git_dir` and `uses_jj`.
int repository_identify(lane_job *job, lane *self);
// Waits for the guard, and refuses a repository that is closed to the agent.
int repository_await(lane_job *job, const lane *self);
// The commit that a revision of git's, or a revset of jj's, names. 1 if it names none.
int repository_resolve(lane_job *job, const lane *self, const char *revision, object_id *out);
// Sets `follows` from `revision`, or if that is NULL from what the owner has checked out.
int repository_follow(lane_job *job, lane *self, const char *revision, object_id *out);
// 1 if the agent can read all of an objects directory, else 0. Refuses a partial clone.
int repository_objects_readable(lane_job *job, const lane *self, const char *store);
