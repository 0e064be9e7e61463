#pragma once

#include "engine/workspace/lane.h"

#define OWNER_JJ(...) (&(lane_call){.as = AS_OWNER, .words = WORDS("jj", __VA_ARGS__)})

int shared_lane_open(lane_job *job, lane *self);
// Gives the lane's directory to the agent, if opening has left it with the owner.
int lane_hand_over(lane_job *job, const lane *self);
