#pragma once
// What opening, reviewing and closing a shared lane does to its store. See lane.h for the results.

#include "engine/workspace/lane.h"

// Opens the write surface. The lane is recorded with its facts.
int lane_store_share(lane_job *job, const lane *member);
// Refuses unless the agent's jj can work there now.
int lane_store_require(lane_job *job, const lane *member);
// Refuses unless the owner's git and jj may run there.
int lane_store_check(lane_job *job, const lane *member);
// Verifies the agent's objects and makes them the owner's, and all of the fact "tip" with them.
int lane_store_settle(lane_job *job, lane *member);
// Removes the write surface, unless another lane needs it. That takes the owner's git, so in a
// repository that is not `trusted` it is only shut, and the next apply or full pass removes it.
int lane_store_leave(lane_job *job, const lane *member, bool trusted);
