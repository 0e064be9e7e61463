#pragma once
// Where lanes lie: <lanes>/<repository's name>-<digest>/<lane>. All above a lane is root's, so the
// agent cannot rename or replace it.

#include "engine/workspace/lane.h"

// Sets `path`.
int lane_directory_choose(lane_job *job, lane *self);
int lane_directory_make(lane_job *job, const lane *self);
// Its contents go as the agent.
int lane_directory_delete(lane_job *job, const lane *self);

// An empty directory of the owner's alone, for objects that are not trusted yet. There is only one.
int quarantine_make(lane_job *job, char **path);
int quarantine_delete(lane_job *job, const char *path);
