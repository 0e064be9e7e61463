#pragma once
// `attempt`: a worker that is the agent really tries, by path, what each duty forbids.

#include "engine/pass/target.h"
#include "engine/platform/probe.h"

#define PROBE_BIT(kind) (1U << (kind))

typedef struct {
    step_id step;
    const char *path; // canonical
    unsigned kinds;   // PROBE_BIT()s, each of which must be refused
    bool control;     // or must be allowed
} probe_wish;

// For a step outside the walk: tries each as the agent, and adds its row.
void probes_try(const pass_request *request, const probe_wish *wishes, size_t count);

void probes_add(scout *self, const target *found, const duty *due);
// What the agent must be able to do, or its refusals would prove nothing.
void probes_add_controls(pass *self);
// Sends what is waiting, and stops the scout's worker.
void probes_finish(scout *self);

int probes_serve(const work *request, buffer *reply);
