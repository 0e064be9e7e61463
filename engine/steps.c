#include "engine/steps.h"

#include "engine/base/cleanup.h"
#include "engine/claude/claude.h"
#include "engine/host/host.h"
#include "engine/install/install.h"
#include "engine/pass/revert.h"
#include "engine/shared/shared.h"
#include "engine/workspace/workspace.h"

typedef void step_function(const pass_request *request);

static const struct {
    step_id step;
    bool tended;
    step_function *take, *revert;
} later_steps[] = {
    {STEP_LOOSE_REFS, true, loose_refs_take, NULL},
    {STEP_MANAGED_CLAUDE, false, managed_claude_take, managed_claude_revert},
    {STEP_AGENT_CLAUDE, false, agent_claude_take, agent_claude_revert},
    {STEP_GUARD_INSTALL, false, guard_install_take, NULL},
    {STEP_AGENT_WORKSPACE, true, shared_stores_take, shared_stores_revert},
    {STEP_AGENT_WORKSPACE, false, lanes_take, NULL},
};

static bool must_stop(const pass_request *request) {
    return *request->stop || (request->mode == PASS_FIX && !rows_passed(request->out));
}

int steps_take(const pass_request *request, failure *why) {
    if (request->mode != PASS_PROBE)
        host_provision(request->policy, request->mode == PASS_FIX, request->out);
    int r = request->steps & STEP_BIT(STEP_DENY_SECRETS) && !must_stop(request)
                ? pass_run(request, why)
                : 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(later_steps) && !must_stop(request); i++) {
        step_set step = STEP_BIT(later_steps[i].step);
        if (!(request->steps & step))
            continue;
        if (request->mode == PASS_FIX &&
            (r = journal_add_steps(request->memory->journal, step)) < 0)
            return failure_set(why, r, "cannot write the journal: %s", strerror(-r));
        later_steps[i].take(request);
    }
    return r;
}

int steps_revert(const pass_request *request, failure *why) {
    for (size_t i = COUNT_OF(later_steps); i-- > 0;) {
        if (later_steps[i].revert)
            later_steps[i].revert(request);
    }
    return revert_all(request, why);
}

void steps_tend(const pass_request *request) {
    for (size_t i = 0; i < COUNT_OF(later_steps) && !*request->stop; i++) {
        if (later_steps[i].tended)
            later_steps[i].take(request);
    }
}

step_set steps_standing(pass_memory *memory) {
    journal_head head = journal_state(memory->journal);
    return STEPS_BOUNDARY | STEP_BIT(STEP_AGENT_WORKSPACE) | (head.applied ? head.steps : 0);
}
