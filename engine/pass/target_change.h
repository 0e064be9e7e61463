#pragma once
// Changing a loaded target's ACL, with the journal written first.

#include "engine/pass/target.h"

void target_want(const scout *self, const target *found, access_goal goal, birth_goal birth,
                 permissions *wanted);
// 1 if it was changed, 0 if there was no need, or a negative errno.
int target_change(const scout *self, target *found, const duty *due, access_goal goal);
// An entry for the agent that is older than the journal is somebody else's, even if it suits us.
int target_adopt(const scout *self, const target *found);
