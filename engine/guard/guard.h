#pragma once
// The guard keeps the boundary true as the trees change. It refuses nothing itself: it runs the
// same passes as apply, on what the kernel says has changed and now and then on everything.
//
// Starting, stopping, running and checking must not overlap. The rest may be called at any time.

#include "engine/guard/intrusions.h"
#include "engine/pass/pass.h"

typedef struct guard guard;

// Unless `automatic`, it never watches or acts by itself.
guard *guard_new(pass_memory *memory, event_log *log, intrusions *standing, bool automatic);
void guard_free(guard *self);

// Follows this declaration, beginning with a full pass. If it runs already, only that pass is new.
int guard_start(guard *self, policy *rules, failure *why);
// Returns once it is doing nothing.
void guard_stop(guard *self);
// Ends every wait, once the memory is marked cancelled.
void guard_interrupt(guard *self);
// Whether it is live, on a declaration that says the same.
bool guard_follows(guard *self, const policy *rules);
// The declaration that it was last started on, to be released; or NULL.
policy *guard_policy(guard *self);

// One full pass now. The request gives the declaration, the rows and what stops it.
int guard_run(guard *self, const pass_request *request, failure *why);
// Rows on whether the event pass is live and watches everything. It changes nothing.
int guard_check(guard *self, const pass_request *request, failure *why);

// Waits until all that has happened so far in or above `path` (NULL: anywhere) is seen to, or for
// `timeout` nanoseconds. Gives how many paths still wait; -ENOTCONN unless the guard is running.
int guard_wait(guard *self, const char *path, int64_t timeout);
// {"state", "watches", "unwatched", "pending", "exposures", "intrusions", "last_pass"}, from
// memory.
json_t *guard_health(guard *self);
