#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/errand.h"
#include "engine/scan/survey.h"
#include "server/routes/handlers.h"

enum {
    PATHS_MAX = 50000
};

const char *const scan_keys[] = {"paths", "confidence", "skipped", NULL};

static const char *body_flaw(const json_t *body) {
    const json_t *paths = json_object_get(body, "paths"), *item;
    if (json_array_size(paths) == 0)
        return "\"paths\" must be a list of at least one absolute path";
    size_t i;
    json_array_foreach(paths, i, item) {
        if (!json_is_string(item) || json_string_value(item)[0] != '/')
            return "each of \"paths\" must be an absolute path";
    }
    confidence least;
    if ((item = json_object_get(body, "confidence")) &&
        !confidence_parse(json_string_value(item), &least))
        return "\"confidence\" must be \"high\", \"medium\" or \"low\"";
    if ((item = json_object_get(body, "skipped")) && !json_is_boolean(item))
        return "\"skipped\" must be true or false";
    return NULL;
}

static json_t *order_of(const request *self, const policy *rules) {
    json_auto_t *order = survey_order(rules);
    bool whole =
        json_object_update(order, self->body) == 0 &&
        json_object_set_new(order, "bind", json_true()) == 0 &&
        json_object_set_new(order, "all", json_boolean(request_argument(self, "rows"))) == 0;
    return whole ? json_incref(order) : NULL;
}

static int scan_answer(request *self, const char *user, rows *found, failure *why) {
    auto_policy policy *rules = engine_policy(self->service->engine);
    json_auto_t *order = order_of(self, rules);
    errand_result result = {0};
    int r = order ? errand_run(engine_memory(self->service->engine), user, order, found, &result)
                  : -ENOMEM;
    json_auto_t *summary = result.summary, *subjects = result.subjects;
    if (r == -EMSGSIZE)
        return request_refuse(self, 400, "the rows would take over 64 MiB; scan less at a time");
    if (r < 0)
        return failure_set(why, r == -EINVAL ? -EIO : r, "cannot scan as %s: %s", user,
                           strerror(-r));
    json_auto_t *fields = json_pack("{sO so sO}", "paths", json_object_get(self->body, "paths"),
                                    "caller", text_json(user), "scanned", summary);
    if (!fields)
        return -ENOMEM;
    return request_answer_report(self, (report){"scan", NULL, rules, found, fields, subjects}, why);
}

int scan_post(request *self, failure *why) {
    const char *flaw = body_flaw(self->body);
    if (flaw)
        return request_refuse(self, 400, "%s", flaw);
    if (json_array_size(json_object_get(self->body, "paths")) > PATHS_MAX)
        return request_refuse(self, 400, "a scan takes at most %d paths; name their directories",
                              PATHS_MAX);
    auto_account account caller = {0};
    int r = account_by_uid(self->caller, &caller);
    if (r < 0)
        return failure_set(why, r, "cannot look up uid %u: %s", self->caller, strerror(-r));
    rows *found = request_rows(self);
    r = found ? scan_answer(self, caller.name, found, why) : -ENOMEM;
    rows_free(found);
    return r;
}
