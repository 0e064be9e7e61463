// The steps at the shared stores, for jobs and for the guard's full passes.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/probes.h"
#include "engine/shared/store.h"

typedef void stage(const pass_request *request, visit *self);

static void stage_run(const pass_request *request, stage *run) {
    failure why = {""};
    auto_job lane_job job = {0};
    visit self = {request->memory->shared, &job, request->out, .fix = request->mode == PASS_FIX,
                  .forget = request->forget};
    int r = lane_job_begin(&job, request->memory, request->policy, &why);
    if (r < 0) {
        visit_explain(&self, request->policy->agent, r);
        return;
    }
    pthread_mutex_lock(&self.all->lock);
    run(request, &self);
    pthread_mutex_unlock(&self.all->lock);
}

static bool stores_exist(shared_stores *all) {
    pthread_mutex_lock(&all->lock);
    bool any = all->stores;
    pthread_mutex_unlock(&all->lock);
    return any;
}

// The guard's passes run beside a job, and only the owner's own apply adopts.
static bool request_adopts(const pass_request *request) {
    return request->stop == &request->memory->cancelled &&
           stores_are_adopting(request->memory->shared);
}

// The walk has passed over what was foreseen, so each needs a row: a plan's own, or this one.
static void foresight_end(const pass_request *request, bool planned) {
    exemptions *exempt = &request->memory->shared->exempt;
    auto_exempt exempt_set passed = {0};
    exemptions_swap(exempt, &exempt->foreseen, &passed);
    strings_foreach(path, &passed.workspaces) {
        if (!planned && exemptions_find(exempt, path, false) == EXEMPT_NOT)
            rows_addf(request->out, STEP_AGENT_WORKSPACE, ROW_DRIFT, path, APPLY,
                      "a jj workspace of the agent's that has not been adopted");
    }
}

static void refs_stage(const pass_request *request, visit *self) {
    (void)request;
    for (store *each = self->all->stores; each; each = each->next) {
        // The other step says so if it has gone.
        if (each->present && store_attach(self->all, each) == 0)
            refs_settle(self, each);
    }
}

void loose_refs_take(const pass_request *request) {
    if (request->mode != PASS_PROBE && stores_exist(request->memory->shared))
        stage_run(request, refs_stage);
    if (!(request->steps & STEP_BIT(STEP_AGENT_WORKSPACE)) && request_adopts(request))
        foresight_end(request, false);
}

static void store_close(const visit *self, store *subject) {
    auto_free char *path = strdup(subject->path);
    visit apart = {self->all, self->job, rows_new(false), .fix = true};
    int r = path && apart.out ? store_withdraw(&apart, subject) : -ENOMEM;
    rows_free(apart.out);
    for (size_t i = 0; i < json_array_size(self->job->notes); i++)
        visit_report(self, STEP_AGENT_WORKSPACE, path, "", ROW_WARN,
                     json_string_value(json_array_get(self->job->notes, i)), NULL);
    json_array_clear(self->job->notes);
    if (r < 0)
        visit_explain(self, path ? path : subject->path, r);
    else
        visit_report(self, STEP_AGENT_WORKSPACE, path, "", ROW_CHANGED, "its write surface is gone",
                     NULL);
}

// After a revert or an adoption a lane is there before its store is shared.
static void lane_share(visit *self, const lane *member) {
    store *subject = self->all->stores;
    while (subject && !lane_is_of(member, subject))
        subject = subject->next;
    bool shared = subject;
    int r = self->fix ? lane_store_ensure(self, member, &subject) : 0;
    if (r < 0)
        visit_explain(self, member->path, r);
    else if (!shared && !self->fix)
        visit_judge(self, STEP_AGENT_WORKSPACE, member->path, "", "its store is not shared", NULL);
    else if (!shared)
        store_tend(self, subject, PART_REFS);
}

static void store_take(const pass_request *request, visit *self, store *subject) {
    if (request->mode == PASS_PROBE) {
        store_tend(self, subject, 0);
        if (subject->present)
            store_probe(request, self, subject);
        return;
    }
    store_tend(self, subject, PARTS_ALL & ~(unsigned)PART_REFS);
    visit_report(self, STEP_AGENT_WORKSPACE, subject->path, "", ROW_WARN,
                 "a shared store: through jj's operation log the agent can change your working "
                 "copy and bookmarks without accept",
                 "close its shared workspaces, and open borrowed lanes");
}

static void lane_try(const pass_request *request, const lane *member) {
    auto_free char *state = path_join(member->path, ".jj/working_copy");
    if (state)
        probes_try(request,
                   &(probe_wish){STEP_AGENT_WORKSPACE, state, PROBE_BIT(PROBE_CREATE), true}, 1);
    else
        rows_add_error(request->out, STEP_AGENT_WORKSPACE, member->path, "try it", -ENOMEM);
}

static int lanes_read(visit *self, lane_list *out) {
    const char *state = self->all->memory->where->state;
    int r = lane_record_list(state, out, self->job->why);
    if (r < 0)
        visit_explain(self, state, r);
    return r;
}

static void stores_stage(const pass_request *request, visit *self) {
    auto_lanes lane_list before = {0}, lanes = {0};
    if (lanes_read(self, &before) < 0)
        return;
    if (request->mode != PASS_PROBE)
        adoption_take(self, &before, request_adopts(request));
    if (lanes_read(self, &lanes) < 0)
        return;
    bool taken = request->steps & STEP_BIT(STEP_AGENT_WORKSPACE) && request->mode != PASS_PROBE;
    for (size_t i = 0; taken && i < lanes.count; i++) {
        if (lanes.items[i].ready && lanes.items[i].kind == &shared_lane_kind)
            lane_share(self, &lanes.items[i]);
    }
    int r = self->fix ? stores_announce(self->all, self->job->why) : 0;
    if (r < 0)
        visit_explain(self, self->all->memory->where->state, r);
    for (store *each = self->all->stores, *next; each; each = next) {
        next = each->next;
        if (store_is_wanted(each, &lanes, NULL))
            store_take(request, self, each);
        else if (self->fix)
            store_close(self, each);
        else
            visit_judge(self, STEP_AGENT_WORKSPACE, each->path, "",
                        "it has a write surface, and no workspace of the agent's", NULL);
    }
    for (size_t i = 0; i < lanes.count; i++) {
        // Opening a lane has shown that the agent can reach it, and adopting one has not.
        const lane *each = &lanes.items[i];
        if (each->ready && each->kind == &shared_lane_kind &&
            (each->adopted || request->mode == PASS_PROBE))
            lane_try(request, each);
    }
}

// Without a shared store this reads one small file, and no more.
static bool work_exists(const pass_request *request) {
    shared_stores *all = request->memory->shared;
    auto_lanes lane_list lanes = {0};
    auto_strings strings foreseen = {0};
    bool any = stores_exist(all) ||
               lane_record_list(request->memory->where->state, &lanes, &(failure){0}) < 0 ||
               exemptions_foreseen_stores(&all->exempt, &foreseen) < 0 || foreseen.count > 0;
    for (size_t i = 0; i < lanes.count; i++)
        any |= lanes.items[i].kind == &shared_lane_kind;
    return any;
}

void shared_stores_take(const pass_request *request) {
    if (work_exists(request))
        stage_run(request, stores_stage);
    if (request_adopts(request))
        foresight_end(request, request->mode != PASS_FIX);
}

static void revert_stage(const pass_request *request, visit *self) {
    (void)request;
    for (store *each = self->all->stores, *next; each; each = next) {
        next = each->next;
        store_close(self, each);
    }
}

void shared_stores_revert(const pass_request *request) {
    if (stores_exist(request->memory->shared))
        stage_run(request, revert_stage);
}
