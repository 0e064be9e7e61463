// Opening, syncing, parking and closing: the part that does not depend on the kind of lane.

#include "engine/workspace/tasks.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/directory.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/repository.h"

int lane_save(lane_job *job, const lane *self) {
    return lane_record_put(job->memory->where->state, self, job->why);
}

int lane_conflicts_refuse(lane_job *job, const lane *self) {
    return failure_set(job->why, LANE_REFUSED, "lane %s has conflicts; have the agent resolve them",
                       self->name);
}

static int boundary_require(lane_job *job) {
    return journal_state(job->memory->journal).applied
               ? 0
               : failure_set(job->why, LANE_REFUSED,
                             "the boundary is not applied; run 'isolation apply' first");
}

static int lane_remove(lane_job *job, lane *self, bool trusted) {
    bool was_ready = self->ready;
    self->ready = false;
    int r = lane_save(job, self);
    if (r < 0)
        return r;
    if ((r = self->kind->close(job, self, trusted)) < 0) {
        // The agent may go on working in it, so the next close must look again.
        self->ready = was_ready;
        (void)lane_record_put(job->memory->where->state, self, &(failure){0});
        return r;
    }
    if (!self->adopted && (r = lane_directory_delete(job, self)) < 0)
        return r;
    return lane_record_remove(job->memory->where->state, self, job->why);
}

// Leaves a place for the new lane in `out`, once what a crash left under that name is gone.
static int vacancy_find(lane_job *job, const lane_order *order, lane *out) {
    int r = lane_find(job, order, false, out);
    if (r == 0 && !out->ready && (r = lane_repository_check(job, out)) == 0 &&
        (r = lane_remove(job, out, true)) == 0) {
        lane_clear(out);
        r = lane_find(job, order, false, out);
    }
    if (r == 0)
        return failure_set(job->why, LANE_REFUSED,
                           "lane %s of %s is open already, at %s; choose another with --name",
                           out->name, out->repository, out->path);
    if (r > 0)
        job->why->text[0] = '\0';
    return r < 0 ? r : 0;
}

static int lane_build(lane_job *job, lane *self) {
    int r = lane_save(job, self);
    if (r < 0)
        return r;
    if ((r = lane_directory_make(job, self)) < 0) {
        (void)lane_record_remove(job->memory->where->state, self, &(failure){0});
        return r;
    }
    if ((r = self->kind->open(job, self)) == 0) {
        self->ready = true;
        r = lane_save(job, self);
    }
    if (r < 0) {
        failure cause = *job->why;
        self->ready = false;
        (void)lane_remove(job, self, true); // what is left stays recorded, for the next open
        *job->why = cause;
    }
    return r;
}

int lane_open(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    lane_order named = *order;
    named.name = order->name ? order->name : LANE_DEFAULT_NAME;
    const lane_kind *kind = order->shared ? &shared_lane_kind : &borrowed_lane_kind;
    int r = boundary_require(job);
    if (r < 0 || (r = vacancy_find(job, &named, subject)) < 0)
        return r;
    if (order->shared && !subject->uses_jj)
        return failure_set(job->why, LANE_REFUSED,
                           "--shared needs a jj repository, and %s is none; leave it out",
                           subject->repository);
    subject->kind = kind;
    if (!(subject->name = strdup(named.name)) || (job->git && !(subject->git = strdup(job->git))) ||
        (job->jj && !(subject->jj = strdup(job->jj))))
        return -ENOMEM;
    if ((r = repository_follow(job, subject, order->from, &subject->base)) < 0 ||
        (r = repository_await(job, subject)) < 0 || (r = lane_directory_choose(job, subject)) < 0 ||
        (r = lane_build(job, subject)) < 0)
        return r;
    return field_set(answer, "base", json_string(subject->base.hex));
}

static int sync_target_find(lane_job *job, const lane_order *order, lane *subject, object_id *out) {
    if (order->from)
        return repository_follow(job, subject, order->from, out);
    if (!subject->follows)
        return lane_note(job, "The lane follows no branch; name one with --from.");
    int r = repository_resolve(job, subject, subject->follows, out);
    return r <= 0 ? r
                  : lane_note(job, "%s, which the lane follows, is gone; name another with --from.",
                              subject->follows);
}

int lane_sync(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    object_id onto = {""};
    int r = boundary_require(job);
    if (r < 0 || (r = lane_enter(job, order, subject)) < 0 ||
        (r = sync_target_find(job, order, subject, &onto)) < 0 ||
        (r = repository_await(job, subject)) < 0 ||
        (r = subject->kind->sync(job, subject, &onto)) < 0 || (r = lane_save(job, subject)) < 0 ||
        (r = field_set(answer, "base", json_string(subject->base.hex))) < 0)
        return r;
    return field_set(answer, "synced",
                     json_boolean(onto.hex[0] && text_equal(onto.hex, subject->base.hex)));
}

int lane_park(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    auto_state lane_state before = {0}, after = {0};
    int r = lane_enter(job, order, subject);
    if (r < 0 || (r = subject->kind->state(job, subject, false, &before)) < 0)
        return r;
    if (before.conflicted)
        return lane_conflicts_refuse(job, subject);
    if (before.unsaved &&
        ((r = subject->kind->park(job, subject, order->message ? order->message : "WIP")) < 0 ||
         (r = lane_save(job, subject)) < 0 ||
         (r = subject->kind->state(job, subject, false, &after)) < 0))
        return r;
    if ((after.unsaved &&
         (r = lane_note(job, "Some changes are still unsaved: the agent may be at work.")) < 0) ||
        (r = field_set(answer, "parked", json_boolean(before.unsaved))) < 0)
        return r;
    return field_set(answer, "commit",
                     json_string(before.unsaved ? after.tip.hex : before.tip.hex));
}

int lane_holds_work(lane_job *job, const lane *self, lane_state *state) {
    int r = self->kind->state(job, self, true, state);
    if (r < 0 || state->unsaved || state->stranded)
        return r < 0 ? r : 1;
    if (state->tip.hex[0] && strings_add(&state->heads, state->tip.hex) < 0)
        return -ENOMEM;
    r = lane_commits_kept(job, self, &state->heads);
    return r < 0 ? r : r == 0;
}

static int loss_refuse(lane_job *job, const lane *self, int trouble) {
    auto_state lane_state state = {0};
    int r = trouble < 0 ? trouble : lane_holds_work(job, self, &state);
    if (r == LANE_REFUSED) {
        failure cause = *job->why;
        return failure_set(job->why, r,
                           "cannot tell whether lane %s holds unaccepted work, so only --discard "
                           "closes it: %s",
                           self->name, cause.text);
    }
    if (r <= 0)
        return r;
    const char *what =
        state.unsaved ? "unsaved changes; park and accept them"
        : !state.stranded && !text_equal(state.tip.hex, self->accepted.hex) &&
                !text_equal(state.tip.hex, self->base.hex)
            ? "unaccepted commits; accept them"
            : "unaccepted work on another branch or head, or in a stash, worktree or submodule; "
              "have the agent merge it and accept that";
    return failure_set(job->why, LANE_REFUSED, "lane %s has %s, or close it with --discard",
                       self->name, what);
}

int lane_close(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    int r = lane_find(job, order, false, subject);
    if (r != 0)
        return r < 0 ? r : LANE_REFUSED;
    int trouble = lane_repository_check(job, subject);
    if (trouble < 0 && trouble != LANE_REFUSED)
        return trouble;
    if (subject->ready && !order->discard && (r = loss_refuse(job, subject, trouble)) < 0)
        return r;
    if (subject->ready && trouble == 0 && subject->kind->settle &&
        (r = subject->kind->settle(job, subject)) < 0 && !order->discard)
        return r;
    if ((r = lane_remove(job, subject, trouble == 0)) < 0)
        return r;
    return field_set(answer, "closed", json_true());
}
