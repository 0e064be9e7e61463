// Takes the place of engine/shared/. Where the agent can write in a jj store, it can plant a
// symlink through which the owner's jj truncates any file of theirs. Linux stops that with a
// nosymfollow mount. macOS has none, so no store is shared: no step has a row, nothing is exempt
// from the walk, and the walk reports a workspace that was opened for the agent by hand as an
// intrusion.

#include "engine/install/install.h"
#include "engine/shared/shared.h"
#include "engine/workspace/lane.h"

static int sharing_refuse(lane_job *job, lane *self) {
    (void)self;
    return failure_set(job->why, LANE_REFUSED,
                       "--shared is not safe on macOS, which cannot keep your jj from following a "
                       "symlink that the agent plants in the store; leave it out");
}

static int state_refuse(lane_job *job, const lane *self, bool thorough, lane_state *out) {
    (void)self;
    (void)thorough;
    (void)out;
    return sharing_refuse(job, NULL);
}

// Opening has made nothing.
static int refusal_close(lane_job *job, lane *self, bool trusted) {
    (void)job;
    (void)self;
    (void)trusted;
    return 0;
}

const lane_kind shared_lane_kind = {
    .name = "shared", .open = sharing_refuse, .state = state_refuse, .close = refusal_close};

int shared_open(struct engine *host, pass_memory *memory, shared_stores **out, failure *why) {
    (void)host;
    (void)memory;
    (void)why;
    *out = NULL;
    return 0;
}

void shared_close(shared_stores *self) {
    (void)self;
}

exemption shared_exemption(shared_stores *self, const char *path) {
    (void)self;
    (void)path;
    return EXEMPT_NOT;
}

void loose_refs_take(const pass_request *request) {
    (void)request;
}

void shared_stores_take(const pass_request *request) {
    (void)request;
}

void shared_stores_revert(const pass_request *request) {
    (void)request;
}

void install_shut_stores(const locations *where) {
    (void)where;
}

int shared_gate_main(int argc, char **argv) {
    (void)argc;
    (void)argv;
    return -1;
}
