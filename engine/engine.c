#include "engine/engine.h"

#include "engine/base/cleanup.h"
#include "engine/host/host.h"
#include "engine/pass/probes.h"
#include "engine/pass/readings.h"
#include "engine/pass/revert.h"

struct engine {
    const locations *where;
    pass_memory *memory;
    pthread_mutex_t policy_lock;
    policy *policy;
    pthread_mutex_t job_lock; // a walk uses every core, so two at once would gain nothing
    _Atomic(const char *) running;
};

int engine_worker_main(int argc, char **argv) {
    static work_handler *const handlers[WORK_KIND_COUNT] = {
        [WORK_POINTERS] = readings_serve,
        [WORK_PROBES] = probes_serve,
    };
    return worker_main(argc, argv, handlers);
}

const char *job_kind_name(job_kind kind) {
    static const char *const names[JOB_KIND_COUNT] = {
        [JOB_PLAN] = "plan",       [JOB_APPLY] = "apply",     [JOB_REVERT] = "revert",
        [JOB_WITNESS] = "witness", [JOB_ATTEMPT] = "attempt",
    };
    return names[kind];
}

// Under a standing boundary a missing root is a row, not a reason to leave the rest unguarded.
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
    return declaration_read(self, !journal_state(self->memory->journal).applied, why);
}

int engine_open(const locations *where, engine **out, failure *why) {
    engine *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    self->where = where;
    pthread_mutex_init(&self->policy_lock, NULL);
    pthread_mutex_init(&self->job_lock, NULL);
    int r = pass_memory_open(where->state, &self->memory, why);
    if (r < 0 || (r = engine_reload(self, why)) < 0)
        engine_close(self);
    else
        *out = self;
    return r;
}

void engine_cancel(engine *self) {
    self->memory->cancelled = true;
}

void engine_close(engine *self) {
    if (!self)
        return;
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
    return (engine_state){journal_state(self->memory->journal).applied, self->running,
                          self->memory->entries};
}

static int steps_take(const pass_request *request, failure *why) {
    bool fix = request->mode == PASS_FIX;
    host_provision(request->policy, fix, request->out);
    if ((request->mode != PASS_OBSERVE && !rows_passed(request->out)) ||
        !(request->steps & STEP_BIT(STEP_DENY_SECRETS)))
        return 0;
    return pass_run(request, why);
}

static int job_run(engine *self, const engine_job *job, const policy *rules, rows *out,
                   failure *why) {
    pass_request request = {self->memory, rules, PASS_OBSERVE, STEPS_ALL, job->full, out};
    switch (job->kind) {
    case JOB_REVERT:
        return revert_all(self->memory, out, why);
    case JOB_ATTEMPT:
        request.mode = PASS_PROBE;
        return pass_run(&request, why);
    case JOB_WITNESS:
        host_check(rules, self->where, out);
        return steps_take(&request, why);
    default:
        request.mode = job->kind == JOB_APPLY ? PASS_FIX : PASS_OBSERVE;
        request.steps = steps_complete(job->steps);
        return steps_take(&request, why);
    }
}

int engine_run(engine *self, const engine_job *job, rows *out, policy **used, failure *why) {
    pthread_mutex_lock(&self->job_lock);
    self->memory->entries = 0;
    self->running = job_kind_name(job->kind);
    bool rereads = job->kind == JOB_PLAN || job->kind == JOB_APPLY;
    int r = rereads ? declaration_read(self, true, why) : 0;
    auto_policy policy *rules = engine_policy(self);
    if (r == 0 && !self->memory->cancelled)
        r = job_run(self, job, rules, out, why);
    if (self->memory->cancelled)
        r = failure_set(why, -ECANCELED, "the service is stopping");
    self->running = NULL;
    pthread_mutex_unlock(&self->job_lock);
    if (r == 0)
        *used = pointer_take(&rules);
    return r;
}
