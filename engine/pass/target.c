#include "engine/pass/target.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/target_change.h"
#include "engine/pass/target_report.h"

int target_load(target *self) {
    int r = self->loaded ? 0 : permissions_read(self->fd, &self->info, &self->current);
    self->loaded = r == 0;
    return r;
}

bool target_is_closed(const pass *self, const target *found) {
    stance now = permissions_stance(&found->current, &self->ids);
    return (now == STANCE_HELD || now == STANCE_SEALED) &&
           (!PERMISSIONS_HEED_MODE || found->info.mode & S_IRWXG);
}

static unsigned rights_to_read(const target *found) {
    return S_ISDIR(found->info.mode) ? RIGHT_READ | RIGHT_SEARCH : RIGHT_READ;
}

static unsigned rights_forbidden(const target *found, access_goal goal) {
    switch (goal) {
    case GOAL_KEEP:
        return 0;
    case GOAL_PASSAGE:
        return RIGHT_WRITE | RIGHT_READ;
    case GOAL_HELD:
    case GOAL_CLOSED:
        return RIGHT_WRITE | rights_to_read(found);
    default:
        return RIGHT_WRITE;
    }
}

static unsigned rights_required(const target *found, access_goal goal) {
    if (goal == GOAL_PASSAGE)
        return RIGHT_SEARCH;
    return goal == GOAL_SHARED || goal == GOAL_OPENED ? rights_to_read(found) : 0;
}

// The kernel's word on a target.
typedef struct {
    unsigned breach, lack;
    bool lasting;
} finding;

static int kernel_ask(const scout *self, const target *found, access_goal goal, finding *out) {
    unsigned forbidden = rights_forbidden(found, goal), required = rights_required(found, goal);
    inquiry_answer answer;
    int r = inquiry_ask(&self->pass->inquiry, found->fd, forbidden | required, &answer);
    if (r == 0)
        *out = (finding){answer.rights & forbidden, required & ~answer.rights, answer.lasting};
    return r;
}

static const char *finding_text(const target *found, const duty *due, finding seen) {
    if (seen.breach & RIGHT_WRITE)
        return S_ISDIR(found->info.mode) ? "the agent can create, rename and delete in it"
                                         : "the agent can write it";
    if (seen.breach)
        return S_ISDIR(found->info.mode) ? "the agent can look into it" : "the agent can read it";
    if (seen.lack)
        return due->goal == GOAL_PASSAGE ? "the agent cannot pass through it"
                                         : "the agent cannot read it";
    return S_ISDIR(found->info.mode) && due->birth == BIRTH_CLOSED
               ? "its entries for the agent, or those that new files inherit, are not in place"
               : "its entry for the agent is not in place";
}

static settlement target_give_up(scout *self, const target *found, const duty *due,
                                 const char *action, int error) {
    target_fail(self, found, due->step, action, error);
    return rights_forbidden(found, due->goal) & RIGHT_READ ? SETTLED_UNSAFE : SETTLED_FOR_NOW;
}

static settlement target_fix(scout *self, target *found, const duty *due) {
    int r = target_change(self, found, due, due->goal);
    if (r == -EAGAIN) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    if (r < 0)
        return target_give_up(self, found, due, "change its ACL", r);
    row_status status = r > 0 || due->changed ? ROW_CHANGED : ROW_OK;
    finding seen = {0};
    // Ordinary files are many, and the witness asks about each.
    if ((due->goal != GOAL_SHARED || r == 0) && (r = kernel_ask(self, found, due->goal, &seen)) < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    if (seen.breach)
        return target_give_up(self, found, due, "make the kernel heed its ACL", -ENOTSUP);
    target_report(self, found, due, status, duty_text(due), NULL);
    return SETTLED_FOR_NOW;
}

// The guard closes at once. Any other change moves a ctime under the owner's tools, so it may wait.
static settlement target_guard(scout *self, target *found, const duty *due) {
    const pass_guardian *guard = self->pass->request.guardian;
    auto_free char *path = path_join(found->directory, found->name);
    finding seen = {0};
    int r = path ? kernel_ask(self, found, due->goal, &seen) : -ENOMEM;
    if (r < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    bool urgent = seen.breach || due->goal == GOAL_HELD || due->goal == GOAL_PASSAGE;
    if (!urgent && !guard->change_begin(guard->context, path, found->fd, &found->info)) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    int64_t since = found->info.changed > due->arrived ? found->info.changed : due->arrived;
    settlement outcome = target_fix(self, found, due);
    if (!urgent) {
        guard->change_end(guard->context);
        echo_expect(self->pass, found->fd);
    }
    // What is only held may well be harmless.
    unsigned exposure = due->goal == GOAL_HELD ? seen.breach & RIGHT_WRITE : seen.breach;
    if (exposure && !due->unreachable && outcome != SETTLED_UNSAFE)
        guard->exposed(guard->context, path, due->step, finding_text(found, due, seen), since);
    return outcome;
}

static settlement target_judge(scout *self, target *found, const duty *due, finding seen,
                               const permissions *wanted) {
    const pass *shared = self->pass;
    bool shaped = permissions_equal(wanted, &found->current);
    if (shaped && !seen.breach && !seen.lack) {
        target_vouch(self, found, due);
        return seen.lasting ? SETTLED_LASTING : SETTLED_FOR_NOW;
    }
    bool lenient = due->lenient || (shared->request.guarded && due->birth == BIRTH_KEEP);
    if (!shaped && !seen.breach &&
        (lenient || permissions_lag(&found->current, wanted, &shared->ids))) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    if (seen.breach & RIGHT_WRITE)
        rows_note_writable(shared->request.out);
    const char *fix = due->manual ? due->manual
                      : shaped ? "find what overrides its ACL, such as a mount or a security module"
                               : APPLY;
    target_report(self, found, due, ROW_DRIFT, finding_text(found, due, seen), fix);
    return seen.breach & RIGHT_READ ? SETTLED_UNSAFE : SETTLED_FOR_NOW;
}

settlement target_settle(scout *self, target *found, const duty *due) {
    const pass *shared = self->pass;
    if (shared->request.mode == PASS_PROBE || !pass_takes(shared, due->step)) {
        target_vouch(self, found, due);
        return SETTLED_FOR_NOW;
    }
    finding seen = {0};
    int r = due->lazy ? kernel_ask(self, found, due->goal, &seen) : 0;
    if (r < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    if (due->lazy && !seen.breach) {
        target_vouch(self, found, due);
        return seen.lasting ? SETTLED_LASTING : SETTLED_FOR_NOW;
    }
    if ((r = target_load(found)) < 0)
        return target_give_up(self, found, due, "read its ACL", r);
    permissions wanted;
    target_want(self, found, due->goal, due->birth, &wanted);
    if (shared->request.mode == PASS_FIX && !due->manual) {
        if (due->changed || !permissions_equal(&wanted, &found->current))
            return shared->request.guardian ? target_guard(self, found, due)
                                            : target_fix(self, found, due);
        if ((r = target_adopt(self, found)) < 0)
            return target_give_up(self, found, due, "journal it", r);
    }
    if (!due->lazy && (r = kernel_ask(self, found, due->goal, &seen)) < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    return target_judge(self, found, due, seen, &wanted);
}
