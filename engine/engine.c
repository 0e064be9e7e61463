#include "engine/engine.h"

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/host/host.h"
#include "engine/pass/explain.h"
#include "engine/pass/holdings_git.h"
#include "engine/pass/probes.h"
#include "engine/pass/readings.h"
#include "engine/run/run.h"
#include "engine/scan/content.h"
#include "engine/shared/shared.h"
#include "engine/steps.h"

struct engine {
    const locations *where;
    pass_memory *memory;
    event_log *log;
    intrusions *intrusions;
    guard *guard;
    pthread_mutex_t policy_lock;
    policy *policy;
    pthread_mutex_t job_lock;
    _Atomic(const char *) running;
};

int engine_worker_main(int argc, char **argv) {
    static work_handler *const handlers[WORK_KIND_COUNT] = {
        [WORK_POINTERS] = readings_serve, [WORK_PROBES] = probes_serve,
        [WORK_CONTENT] = content_serve,   [WORK_BLOBS] = held_blobs_serve,
        [WORK_SCAN] = scan_serve,
    };
    int status = shared_gate_main(argc, argv);
    if (status < 0)
        status = run_keeper_main(argc, argv);
    return status < 0 ? worker_main(argc, argv, handlers) : status;
}

const char *job_kind_name(job_kind kind) {
    static const char *const names[JOB_KIND_COUNT] = {
        [JOB_PLAN] = "plan",
        [JOB_APPLY] = "apply",
        [JOB_REVERT] = "revert",
        [JOB_WITNESS] = "witness",
        [JOB_ATTEMPT] = "attempt",
        [JOB_GUARD_RUN] = "guard-run",
        [JOB_GUARD_CHECK] = "guard-check",
    };
    return names[kind];
}

static bool boundary_stands(const engine *self) {
    return journal_state(self->memory->journal).applied;
}

static int declaration_read(engine *self, bool need_roots, failure *why) {
    auto_policy policy *loaded = NULL;
    int r = policy_load(self->where->config, &loaded, why);
    if (r < 0 || (need_roots && (r = policy_check_roots(loaded, why)) < 0))
        return r;
    pthread_mutex_lock(&self->policy_lock);
    policy *former = self->policy;
    self->policy = loaded;
    loaded = former;
    pthread_mutex_unlock(&self->policy_lock);
    return 0;
}

int engine_reload(engine *self, failure *why) {
    pthread_mutex_lock(&self->job_lock);
    int r = declaration_read(self, !boundary_stands(self), why);
    if (r == 0 && boundary_stands(self)) {
        if (!guard_follows(self->guard, self->policy))
            guard_stop(self->guard);
        r = guard_start(self->guard, self->policy, why);
    }
    pthread_mutex_unlock(&self->job_lock);
    return r;
}

static int parts_open(engine *self, bool guarded, failure *why) {
    const char *state = self->where->state;
    int r = pass_memory_open(self->where, &self->memory, why);
    if (r < 0 || (r = event_log_open(state, &self->log, why)) < 0 ||
        (r = intrusions_open(state, self->log, &self->intrusions, why)) < 0)
        return r;
    self->guard = guard_new(self->memory, self->log, self->intrusions, guarded);
    if (!self->guard)
        return failure_set(why, -ENOMEM, "out of memory");
    // Under a standing boundary a missing root is a row, not a reason to leave the rest unguarded.
    if ((r = declaration_read(self, !boundary_stands(self), why)) < 0 ||
        (r = shared_open(self, self->memory, &self->memory->shared, why)) < 0)
        return r;
    return boundary_stands(self) ? guard_start(self->guard, self->policy, why) : 0;
}

int engine_open(const locations *where, bool guarded, engine **out, failure *why) {
    engine *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    self->where = where;
    pthread_mutex_init(&self->policy_lock, NULL);
    pthread_mutex_init(&self->job_lock, NULL);
    int r = parts_open(self, guarded, why);
    if (r < 0)
        engine_close(self);
    else
        *out = self;
    return r;
}

void engine_cancel(engine *self) {
    self->memory->cancelled = true;
    guard_interrupt(self->guard);
    command_cancel_all();
}

void engine_close(engine *self) {
    if (!self)
        return;
    // The threads of each use the other.
    if (self->guard)
        guard_stop(self->guard);
    shared_close(self->memory ? self->memory->shared : NULL);
    guard_free(self->guard);
    intrusions_close(self->intrusions);
    event_log_close(self->log);
    pass_memory_close(self->memory);
    policy_release(&self->policy);
    free(self);
}

policy *engine_policy(engine *self) {
    pthread_mutex_lock(&self->policy_lock);
    policy *current = policy_retain(self->policy);
    pthread_mutex_unlock(&self->policy_lock);
    return current;
}

engine_state engine_observe(engine *self) {
    return (engine_state){boundary_stands(self), self->running, self->memory->entries};
}

pass_memory *engine_memory(engine *self) {
    return self->memory;
}

guard *engine_guard(engine *self) {
    return self->guard;
}

event_log *engine_log(engine *self) {
    return self->log;
}

intrusions *engine_intrusions(engine *self) {
    return self->intrusions;
}

static void change_log(engine *self, job_kind kind, const rows *out, const policy *rules) {
    json_decref(event_log_add(
        self->log, job_kind_name(kind), NULL,
        json_pack("{ss sI ss}", "result",
                  rows_passed(out) && !self->memory->cancelled ? "PASSED" : "FAILED", "changed",
                  (json_int_t)rows_count(out, ROW_CHANGED), "policy", rules->digest)));
}

// Two hands on different declarations would undo each other's work, so the guard then stands by.
static int apply_run(engine *self, const pass_request *request, policy *rules, failure *why) {
    auto_policy policy *former = guard_policy(self->guard);
    bool followed = guard_follows(self->guard, rules);
    if (!followed)
        guard_stop(self->guard);
    int r = steps_take(request, why);
    if (r == 0)
        change_log(self, JOB_APPLY, request->out, rules);
    if (r == 0 && rows_passed(request->out) && (request->steps & STEPS_DEFAULT) == STEPS_DEFAULT)
        intrusions_dismiss(self->intrusions);
    if (!boundary_stands(self) || (followed && rows_count(request->out, ROW_CHANGED) == 0))
        return r;
    failure trouble;
    if (guard_start(self->guard, r < 0 && former ? former : rules, &trouble) < 0)
        rows_addf(request->out, STEP_GUARD, ROW_ERROR, rules->path, "restart isolationd", "%s",
                  trouble.text);
    return r;
}

static int revert_run(engine *self, const pass_request *request, failure *why) {
    auto_policy policy *former = guard_policy(self->guard);
    guard_stop(self->guard);
    int r = steps_revert(request, why);
    if (r == 0)
        change_log(self, JOB_REVERT, request->out, request->policy);
    else if (former && boundary_stands(self))
        (void)guard_start(self->guard, former, &(failure){0});
    return r;
}

int engine_explain(engine *self, const char *path, json_t **out, failure *why) {
    auto_policy policy *rules = engine_policy(self);
    pass_request request = {self->memory, rules, PASS_OBSERVE, STEPS_ALL,
                            .stop = &self->memory->cancelled};
    request.guarded = guard_follows(self->guard, rules);
    return explain_path(&request, path, out, why);
}

int engine_alone(engine *self, int (*task)(void *context), void *context) {
    pthread_mutex_lock(&self->job_lock);
    int r = task(context);
    pthread_mutex_unlock(&self->job_lock);
    return r;
}

static int job_run(engine *self, const engine_job *job, policy *rules, rows *out, failure *why) {
    pass_request request = {self->memory,
                            rules,
                            PASS_OBSERVE,
                            steps_standing(self->memory),
                            job->full,
                            out,
                            .stop = &self->memory->cancelled};
    switch (job->kind) {
    case JOB_PLAN:
        request.steps = steps_complete(job->steps);
        return steps_take(&request, why);
    case JOB_APPLY:
        request.mode = PASS_FIX;
        request.steps = steps_complete(job->steps);
        return apply_run(self, &request, rules, why);
    case JOB_REVERT:
        return revert_run(self, &request, why);
    case JOB_ATTEMPT:
        request.mode = PASS_PROBE;
        return steps_take(&request, why);
    case JOB_GUARD_RUN:
        return guard_run(self->guard, &request, why);
    case JOB_GUARD_CHECK:
        return guard_check(self->guard, &request, why);
    default:
        request.guarded = guard_follows(self->guard, rules) &&
                          journal_state(self->memory->journal).steps & STEP_BIT(STEP_APPLY_ACL);
        request.holdings = true;
        host_check(rules, self->where, out);
        return steps_take(&request, why);
    }
}

// A plan reads the declaration too, and must not set the guard to work on it.
static policy *job_policy(engine *self, job_kind kind) {
    bool guards = (kind == JOB_GUARD_RUN || kind == JOB_GUARD_CHECK) && boundary_stands(self);
    policy *followed = guards ? guard_policy(self->guard) : NULL;
    return followed ? followed : engine_policy(self);
}

int engine_run(engine *self, const engine_job *job, rows *out, policy **used, failure *why) {
    pthread_mutex_lock(&self->job_lock);
    self->memory->entries = 0;
    self->running = job_kind_name(job->kind);
    bool rereads = job->kind == JOB_PLAN || job->kind == JOB_APPLY;
    int r = rereads ? declaration_read(self, true, why) : 0;
    auto_policy policy *rules = job_policy(self, job->kind);
    if (r == 0 && !self->memory->cancelled)
        r = job_run(self, job, rules, out, why);
    if (self->memory->cancelled)
        r = failure_set(why, -ECANCELED, "the service is stopping");
    if (r == 0 && boundary_stands(self))
        intrusions_note(self->intrusions, out, rules);
    self->running = NULL;
    pthread_mutex_unlock(&self->job_lock);
    if (r == 0)
        *used = pointer_take(&rules);
    return r;
}
