#include "engine/base/cleanup.h"
#include "engine/install/install.h"
#include "engine/install/purge.h"
#include "engine/pass/revert.h"
#include "engine/workspace/tasks.h"

// Before the revert, while the agent can still read what a lane borrows.
static int lanes_close(engine *host, const char *state, rows *out, failure *why) {
    json_auto_t *described = NULL;
    auto_lanes lane_list all = {0};
    int r = lanes_describe(host, &described, why);
    if (r < 0 || (r = purge_check_work(described, why)) < 0 ||
        (r = lane_record_list(state, &all, why)) < 0)
        return r;
    for (size_t i = 0; r == 0 && i < all.count; i++) {
        const lane *each = &all.items[i];
        json_auto_t *answer = NULL;
        const lane_order order = {.directory = each->repository, .name = each->name};
        if ((r = lane_task_run(host, lane_close, &order, &answer, why)) == 0)
            rows_addf(out, STEP_AGENT_WORKSPACE, ROW_CHANGED, each->path, NULL,
                      "the lane is closed");
    }
    return r;
}

static void journal_check(pass_memory *memory, rows *out) {
    if (rows_passed(out) && journal_state(memory->journal).begun)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_ERROR, memory->where->state,
                  "mount what is missing, or if it is gone for good make it anew, empty",
                  "it is kept, since what could not be reverted still needs the journal");
}

// A declaration that has gone bad must not pin down a host whose boundary no longer stands. What an
// earlier revert has left needs only the journal.
static int remains_remove(const locations *where, bool purge, const failure *cause, rows *out,
                          failure *why) {
    pass_memory *memory;
    auto_lanes lane_list all = {0};
    int r = purge ? lane_record_list(where->state, &all, why) : 0;
    if (r < 0 || (r = pass_memory_open(where, &memory, why)) < 0)
        return r;
    if (journal_state(memory->journal).applied)
        r = failure_set(why, -EBUSY, "the boundary stands, and cannot be reverted yet: %s",
                        cause->text);
    else if (all.count > 0)
        r = failure_set(why, -EBUSY, "lanes are open, and cannot be checked yet: %s", cause->text);
    else
        r = revert_all(&(pass_request){memory, .out = out, .stop = &memory->cancelled}, why);
    if (r == 0 && purge)
        journal_check(memory, out);
    pass_memory_close(memory);
    return r;
}

static int boundary_remove(const locations *where, bool purge, rows *out, failure *why) {
    engine *host;
    failure cause;
    if (engine_open(where, false, &host, &cause) < 0)
        return remains_remove(where, purge, &cause, out, why);
    auto_policy policy *used = NULL;
    int r = purge ? lanes_close(host, where->state, out, why) : 0;
    if (r == 0)
        r = engine_run(host, &(engine_job){.kind = JOB_REVERT}, out, &used, why);
    if (r == 0 && purge)
        journal_check(engine_memory(host), out);
    engine_close(host);
    return r;
}

int install_remove(const locations *where, bool purge, rows *out, failure *why) {
    int r = boundary_remove(where, purge, out, why);
    if (r == 0 && purge && rows_passed(out))
        purge_accounts(where->config, out);
    if (r == 0 && purge && rows_passed(out))
        purge_files(where, out);
    return r;
}
