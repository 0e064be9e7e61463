#pragma once
// The jj stores that are shared with the agent, and their write surfaces.

#include "engine/pass/pass.h"

typedef struct shared_stores shared_stores;
struct engine;

// When the service starts, before the guard does; and when it stops, after the guard has.
int shared_open(struct engine *host, pass_memory *memory, shared_stores **out, failure *why);
void shared_close(shared_stores *self);

typedef enum {
    EXEMPT_NOT,
    EXEMPT_SELF, // the directory and its files; the walk goes on into its subdirectories
    EXEMPT_TREE,
} exemption;

// What the walk and the fences leave to these steps. It is asked of every directory, from any
// thread.
exemption shared_exemption(shared_stores *self, const char *path);

void loose_refs_take(const pass_request *request);
// The shared stores' part of the `agent-workspace` step.
void shared_stores_take(const pass_request *request);
void shared_stores_revert(const pass_request *request);

// The gate's process. -1 unless the arguments ask for it; else the status to exit with.
int shared_gate_main(int argc, char **argv);
