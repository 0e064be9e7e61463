// The way in for the rest of the service.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/tasks.h"

int lane_fields_add(const lane *self, json_t *object) {
    json_auto_t *fields = json_pack("{so so so ss}", "name", text_json(self->name), "repository",
                                    text_json(self->repository), "path", text_json(self->path),
                                    "kind", self->kind->name);
    return json_object_update(object, fields) < 0 ? -ENOMEM : 0;
}

typedef struct {
    engine *host;
    lane_task *task;
    const lane_order *order;
    json_t *answer;
    failure *why;
} turn;

static int turn_take(void *context) {
    const turn *self = context;
    auto_policy policy *rules = engine_policy(self->host);
    auto_job lane_job job = {0};
    auto_lane lane subject = {0};
    int r = lane_job_begin(&job, engine_memory(self->host), rules, self->why);
    job.host = self->host;
    job.git = self->order->git;
    job.jj = self->order->jj;
    if (r < 0 || (r = self->task(&job, self->order, &subject, self->answer)) < 0 ||
        (r = lane_fields_add(&subject, self->answer)) < 0)
        return r;
    return field_set(self->answer, "notes", json_incref(job.notes));
}

static int failure_complete(failure *why, int error) {
    if (error < 0 && (error == -ENOMEM || !why->text[0]))
        failure_describe(why, "cannot work on the lane: %s", strerror(-error));
    return error;
}

int lane_task_run(engine *host, lane_task *task, const lane_order *order, json_t **answer,
                  failure *why) {
    json_auto_t *made = json_object();
    why->text[0] = '\0';
    int r = made ? engine_alone(host, turn_take, &(turn){host, task, order, made, why}) : -ENOMEM;
    if (r == 0)
        *answer = json_incref(made);
    return failure_complete(why, r);
}

static int lane_ensure(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    int r = lane_find(job, order, false, subject);
    if (r < 0 || (r == 0 && subject->ready))
        return r;
    lane_clear(subject);
    return lane_open(job, order, subject, answer);
}

int lane_path_ensure(engine *host, const char *directory, const char *name, const char *git,
                     const char *jj, char **path, failure *why) {
    const lane_order order = {.directory = directory, .name = name, .git = git, .jj = jj};
    lane_job glance = {.memory = engine_memory(host), .why = why};
    auto_lane lane found = {0};
    int r = lane_find(&glance, &order, true, &found);
    if (r < 0)
        return failure_complete(why, r);
    if (r == 0 && found.ready) {
        *path = pointer_take(&found.path);
        return 0;
    }
    json_auto_t *answer = NULL;
    if ((r = lane_task_run(host, lane_ensure, &order, &answer, why)) < 0)
        return r;
    *path = text_unescape(json_string_value(json_object_get(answer, "path")));
    return failure_complete(why, *path ? 0 : -ENOMEM);
}

static json_t *lane_describe(lane_job *job, const lane *self) {
    auto_state lane_state state = {0};
    job->why->text[0] = '\0';
    int r = self->ready ? lane_repository_check(job, self)
                        : failure_set(job->why, LANE_REFUSED, "half opened or half closed");
    if (r == 0)
        r = lane_holds_work(job, self, &state);
    const char *name = failure_complete(job->why, r) < 0 ? "broken"
                       : state.unsaved                   ? "unsaved"
                       : r > 0                           ? "unaccepted"
                       : self->accepted.hex[0]           ? "accepted"
                                                         : "clean";
    json_auto_t *entry =
        json_pack("{ss sb ss so}", "state", name, "unaccepted", r != 0 && self->ready, "commit",
                  state.tip.hex, "detail", text_json(r < 0 ? job->why->text : ""));
    return lane_fields_add(self, entry) < 0 ? NULL : json_incref(entry);
}

int lanes_describe(engine *host, json_t **out, failure *why) {
    auto_policy policy *rules = engine_policy(host);
    pass_memory *memory = engine_memory(host);
    auto_lanes lane_list all = {0};
    auto_job lane_job job = {0};
    json_auto_t *entries = json_array();
    int r = entries ? lane_record_list(memory->where->state, &all, why) : -ENOMEM;
    if (r == 0 && all.count > 0)
        r = lane_job_begin(&job, memory, rules, why);
    job.host = host;
    for (size_t i = 0; r == 0 && i < all.count; i++) {
        if (json_array_append_new(entries, lane_describe(&job, &all.items[i])) < 0)
            r = -ENOMEM;
    }
    if (r == 0)
        *out = json_incref(entries);
    return r == -ENOMEM ? failure_complete(why, r) : r;
}
