#pragma once
// The parts of a borrowed lane. A submodule is handled as a lane of its own, of the same name.

#include "engine/workspace/lane.h"

// In the lane: the owner's commit that it is based on.
#define BASE_REF "refs/remotes/isolation/base"
// In the owner's repository, followed by "<lane>/<id>": what the lane needs to outlive gc.
#define PIN_PREFIX "refs/isolation-keep/"

// Makes the agent's git-dir, lends to it and checks out `base`, on `branch` unless that is NULL.
int tree_create(lane_job *job, const lane *self, const char *branch);

// Brings `commit` and the owner's branches and tags into the lane, pinned in the owner's
// repository.
int loan_make(lane_job *job, const lane *self, const object_id *commit);
int loan_end(lane_job *job, const lane *self);

// The submodules that were lent, each after the one that holds it.
int modules_list(const lane *self, lane_list *out);
const lane *modules_find(const lane_list *modules, const char *path);
// Lends those of `base`, and checks out what the lane's HEAD names.
int modules_lend(lane_job *job, lane *self);

// Copies to the other actor the LFS content that the commits of `revisions` point to.
// `env` is for the owner's git.
int lfs_bring(lane_job *job, const lane *self, lane_actor from, const char *const *revisions,
              const char *const *env);

int borrowed_state(lane_job *job, const lane *self, bool thorough, lane_state *out);
// Of one working tree, its submodules' files aside. It adds to `out`, and sets the tip.
int tree_status(lane_job *job, const lane *self, lane_state *out);
// 1 if a rebase or `git am` is under way.
int tree_is_midway(const lane *self);
