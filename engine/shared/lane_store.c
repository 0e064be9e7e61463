// What opening, reviewing and closing a shared lane does to its store.

#include "engine/shared/lane_store.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/shared/store.h"

typedef int store_task(visit *self, const lane *member, store *subject);

// `subject` is NULL if the lane's store is not shared.
static int task_run(lane_job *job, const lane *member, store_task *task) {
    visit self = {job->memory->shared, job, rows_new(false), .fix = true};
    if (!self.out)
        return -ENOMEM;
    pthread_mutex_lock(&self.all->lock);
    store *subject = self.all->stores;
    while (subject && !lane_is_of(member, subject))
        subject = subject->next;
    int r = task(&self, member, subject);
    pthread_mutex_unlock(&self.all->lock);
    if (job->host && rows_count(self.out, ROW_INTRUSION) > 0) {
        auto_policy policy *rules = engine_policy(job->host);
        intrusions_note(engine_intrusions(job->host), self.out, rules);
    }
    rows_free(self.out);
    return r;
}

static int share_task(visit *self, const lane *member, store *subject) {
    int r = lane_store_ensure(self, member, &subject);
    if (r < 0)
        return r;
    store_tend(self, subject, PARTS_ALL & ~(unsigned)PART_OPERATIONS);
    return visit_verdict(self);
}

int lane_store_share(lane_job *job, const lane *member) {
    return task_run(job, member, share_task);
}

static int require_task(visit *self, const lane *member, store *subject) {
    if (subject && gate_covers(&self->all->gate, &subject->held))
        return 0;
    return failure_set(self->job->why, LANE_REFUSED, "the store of %s is not shared now; run '%s'",
                       member->repository, APPLY);
}

int lane_store_require(lane_job *job, const lane *member) {
    return task_run(job, member, require_task);
}

static int check_task(visit *self, const lane *member, store *subject) {
    // A lane that is being opened does not know its store yet.
    for (subject = self->all->stores; subject; subject = subject->next) {
        if (subject->present && text_equal(subject->origin.git_dir, member->git_dir))
            return links_refuse(self, subject);
    }
    return 0;
}

int lane_store_check(lane_job *job, const lane *member) {
    return task_run(job, member, check_task);
}

static int settle_task(visit *self, const lane *member, store *subject) {
    const char *seen = lane_fact(member, "tip");
    object_id tip = {""};
    if (seen)
        (void)object_id_parse(seen, &tip);
    if (!subject || !subject->present)
        return 0;
    int r = links_refuse(self, subject);
    if (r == 0)
        store_tend(self, subject, PART_PLACES); // each copy needs its fan-out directory
    if (r < 0 || (r = visit_verdict(self)) < 0 || (r = objects_reclaim(self, subject, &tip)) < 0)
        return r == -EBADMSG ? LANE_REFUSED : r;
    operations_judge(self, subject);
    size_t count = rows_count(self->out, ROW_INTRUSION);
    return count == 0 ? 0
                      : lane_note(self->job,
                                  "Intrusion: %zu of the agent's operations changed your working "
                                  "copy, bookmarks or tags, apart from this work. "
                                  "'isolation witness' names each.",
                                  count);
}

int lane_store_settle(lane_job *job, lane *member) {
    return task_run(job, member, settle_task);
}

static int store_leave(visit *self, const lane *member, store *subject, bool trusted) {
    auto_lanes lane_list lanes = {0};
    int r = lane_record_list(self->all->memory->where->state, &lanes, self->job->why);
    if (r < 0 || !subject || store_is_wanted(subject, &lanes, member))
        return r < 0 ? r : stores_announce(self->all, self->job->why);
    if (trusted || store_attach(self->all, subject) == -ENOENT)
        return store_withdraw(self, subject);
    if ((r = store_shut(self->all, subject)) < 0 ||
        (r = stores_announce(self->all, self->job->why)) < 0)
        return r;
    return lane_note(self->job, "The write surface is shut. Once 'isolation witness' finds no "
                                "intrusion there, '" APPLY "' removes the rest of it.");
}

static int leave_task(visit *self, const lane *member, store *subject) {
    return store_leave(self, member, subject, true);
}

static int abandon_task(visit *self, const lane *member, store *subject) {
    return store_leave(self, member, subject, false);
}

int lane_store_leave(lane_job *job, const lane *member, bool trusted) {
    return task_run(job, member, trusted ? leave_task : abandon_task);
}
