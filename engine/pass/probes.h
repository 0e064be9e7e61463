#pragma once
// `attempt`: a worker that is the agent really tries, by path, what each duty forbids.

#include "engine/pass/target.h"

void probes_add(scout *self, const target *found, const duty *due);
// What the agent must be able to do, or its refusals would prove nothing.
void probes_add_controls(pass *self);
// Sends what is waiting, and stops the scout's worker.
void probes_finish(scout *self);

int probes_serve(const work *request, buffer *reply);
