#pragma once
// Every step, in order. The walk serves the first four at once; the rest are functions that take
// the same request, and so observe, fix or probe as it says.

#include "engine/pass/pass.h"

// When fixing, it stops after the first step that fails.
int steps_take(const pass_request *request, failure *why);
int steps_revert(const pass_request *request, failure *why);
// Those after the walk that the guard keeps up, in each of its full passes.
void steps_tend(const pass_request *request);
// What a witness or an attempt covers: the boundary, and whatever else has been applied.
step_set steps_standing(pass_memory *memory);
