// The order in which a surface is opened: mounts, the gate, the sweep, and only then the entries.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/shared/store.h"

void visit_report(const visit *self, step_id step, const char *directory, const char *name,
                  row_status status, const char *detail, const char *fix) {
    if (!rows_listing(self->out, step, status)) {
        rows_tally(self->out, status, 1);
        return;
    }
    auto_free char *path = path_join(directory, name);
    rows_addf(self->out, step, status, path, fix, "%s", detail);
}

int visit_fail(const visit *self, const char *directory, const char *name, const char *action,
               int error) {
    auto_free char *path = path_join(directory, name);
    rows_add_error(self->out, STEP_AGENT_WORKSPACE, path, action, error);
    return error;
}

void visit_judge(const visit *self, step_id step, const char *directory, const char *name,
                 const char *fault, const char *sound) {
    if (fault && !self->fix)
        visit_report(self, step, directory, name, ROW_DRIFT, fault, APPLY);
    else
        visit_report(self, step, directory, name, fault ? ROW_CHANGED : ROW_OK, sound, NULL);
}

void visit_explain(const visit *self, const char *target, int error) {
    const char *why = self->job->why->text;
    visit_report(self, STEP_AGENT_WORKSPACE, target, "", ROW_ERROR,
                 error == -ENOMEM || !why[0] ? strerror(-error) : why, NULL);
}

int visit_verdict(const visit *self) {
    size_t count = 0;
    if (rows_passed(self->out))
        return 0;
    const row *first = rows_sorted(self->out, &count);
    if (count == 0 || !row_status_fails(first->status))
        return -ENOMEM;
    return failure_set(self->job->why, LANE_REFUSED, "%s: %s%s%s", first->target, first->detail,
                       first->fix ? "; fix: " : "", first->fix ? first->fix : "");
}

int visit_refresh(const visit *self, const char *directory, const char *name) {
    pass_memory *memory = self->all->memory;
    if (!journal_state(memory->journal).applied)
        return 0;
    auto_strings strings paths = {0};
    int r = strings_adopt(&paths, path_join(directory, name));
    rows *seen = r < 0 ? NULL : rows_new(false);
    if (!seen)
        return -ENOMEM;
    const pass_request request = {memory,      self->job->rules,
                                  PASS_FIX,    journal_state(memory->journal).steps,
                                  .out = seen, .stop = &memory->cancelled};
    r = pass_run_paths(&request, &paths, self->job->why);
    if (r == 0 && rows_count(seen, ROW_ERROR) > 0)
        r = visit_verdict(&(visit){.job = self->job, .out = seen});
    rows_free(seen);
    return r;
}

static int surface_settle(const visit *self, const store *subject, unsigned parts) {
    gate *keeper = &self->all->gate;
    bool covered = gate_covers(keeper, &subject->held), reopens = self->fix && !covered;
    int r = reopens || parts & PART_PLACES ? places_settle(self, subject, !reopens, reopens) : 0;
    // Again each time, since a mark goes with its directory.
    if (r == 0 && self->fix && (r = gate_cover(keeper, &subject->held)) < 0)
        return visit_fail(self, subject->path, "", "start the gate, which needs fanotify", r);
    if (r < 0)
        return r;
    visit_judge(self, STEP_AGENT_WORKSPACE, subject->path, "op_store",
                covered ? NULL : "the gate is not running", "new files pass through the gate");
    if (reopens || parts & PART_FILES)
        r = files_settle(self, subject);
    // A file that was born before the gate may have got its final name behind the sweep's back.
    if (r == 0 && reopens && rows_count(self->out, ROW_INTRUSION) == 0)
        r = files_settle(self, subject);
    return r == 0 && reopens ? places_settle(self, subject, true, false) : r;
}

// False if nothing can be done with it.
static bool store_reach(visit *self, store *subject) {
    bool was_present = subject->present;
    int r = store_attach(self->all, subject);
    if (was_present != subject->present && stores_announce(self->all, self->job->why) < 0)
        visit_report(self, STEP_AGENT_WORKSPACE, subject->path, "", ROW_ERROR, self->job->why->text,
                     NULL);
    if (r == -ENOENT)
        visit_report(self, STEP_AGENT_WORKSPACE, subject->path, "", ROW_ERROR,
                     "this shared store has been moved, deleted or replaced",
                     "bring it back, or run isolation workspace close --discard");
    else if (r < 0)
        (void)visit_fail(self, subject->path, "", "open it", r);
    return r == 0;
}

void store_tend(visit *self, store *subject, unsigned parts) {
    if ((self->prompt && subject->withdrawing) || !store_reach(self, subject))
        return;
    subject->withdrawing &= !self->fix;
    if (parts & (PART_PLACES | PART_FILES) && surface_settle(self, subject, parts) < 0 &&
        self->fix) {
        (void)surface_shut(&subject->held);
        gate_release(&self->all->gate, &subject->held);
    }
    if (parts & PART_REFS)
        refs_settle(self, subject);
    if (parts & PART_CONFIG)
        config_settle(self, subject);
    if (parts & PART_OPERATIONS)
        operations_judge(self, subject);
}
