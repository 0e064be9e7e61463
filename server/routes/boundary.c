// The routes that apply, prove and revert the boundary.

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "server/routes/handlers.h"

int witness_get(request *self, failure *why) {
    const char *full = request_argument(self, "full");
    if (full && !TEXT_IS_ONE_OF(full, "true", "false"))
        return request_refuse(self, 400, "full must be true or false");
    engine_job job = {.kind = JOB_WITNESS, .full = full && text_equal(full, "true")};
    json_t *fields = json_pack("{sb}", "full", job.full);
    return fields ? request_answer_job(self, &job, fields, why) : -ENOMEM;
}

int attempt_post(request *self, failure *why) {
    return request_answer_job(self, &(engine_job){.kind = JOB_ATTEMPT}, NULL, why);
}

int revert_post(request *self, failure *why) {
    return request_answer_job(self, &(engine_job){.kind = JOB_REVERT}, NULL, why);
}

static json_t *steps_json(step_set steps) {
    json_auto_t *names = json_array();
    for (step_id step = 0; step < STEP_COUNT; step++) {
        if (steps & STEP_BIT(step) &&
            json_array_append_new(names, json_string(step_name(step))) < 0)
            return NULL;
    }
    return json_incref(names);
}

static int step_refuse(request *self, const char *name) {
    json_auto_t *known = steps_json(STEP_BIT(STEP_HOST) - 1);
    auto_free char *list = json_to_text(known, 0);
    return list ? request_refuse(self, 400, "there is no step \"%s\"; the steps are %s", name, list)
                : -ENOMEM;
}

int apply_post(request *self, failure *why) {
    const json_t *dry_run = json_object_get(self->body, "dry_run"),
                 *names = json_object_get(self->body, "steps"), *name;
    if (dry_run && !json_is_boolean(dry_run))
        return request_refuse(self, 400, "dry_run must be true or false");
    if (names && !json_is_array(names))
        return request_refuse(self, 400, "steps must be an array of names");
    engine_job job = {.kind = json_is_true(dry_run) ? JOB_PLAN : JOB_APPLY};
    size_t index;
    json_array_foreach(names, index, name) {
        step_id step;
        if (!json_is_string(name))
            return request_refuse(self, 400, "steps must be an array of names");
        if (!step_parse(json_string_value(name), &step))
            return step_refuse(self, json_string_value(name));
        job.steps |= STEP_BIT(step);
    }
    job.steps = steps_complete(job.steps ? job.steps : STEPS_DEFAULT);
    json_t *fields = json_pack("{so}", "steps", steps_json(job.steps));
    return fields ? request_answer_job(self, &job, fields, why) : -ENOMEM;
}

int explain_get(request *self, failure *why) {
    const char *path = request_argument(self, "path");
    if (!path || path[0] != '/')
        return request_refuse(self, 400, "path must be given, and absolute");
    json_t *explanation;
    int r = engine_explain(self->service->engine, path, &explanation, why);
    if (r == -ENOENT || r == -ESRCH)
        return request_refuse(self, r == -ENOENT ? 400 : 409, "%s", why->text);
    return r < 0 ? r : request_answer_json(self, explanation);
}
