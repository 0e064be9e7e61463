#pragma once
// The intrusions that stand, and telling the owner of each once. Any thread may call these.

#include "engine/declaration/policy.h"
#include "engine/events.h"
#include "engine/rows.h"

typedef struct intrusions intrusions;

int intrusions_open(const char *state, event_log *log, intrusions **out, failure *why);
void intrusions_close(intrusions *self);

// Takes in the intrusion rows of a finished pass. The owner is told from another thread.
void intrusions_note(intrusions *self, rows *seen, policy *rules);
// Soon forgets those that are gone or have changed hands.
void intrusions_review(intrusions *self);
// Soon forgets all that stand now: an apply has passed, perhaps by adopting a workspace.
void intrusions_dismiss(intrusions *self);
// From memory: how many stand, and [{"path", "since"}] of the first hundred.
size_t intrusions_count(intrusions *self);
json_t *intrusions_json(intrusions *self);
