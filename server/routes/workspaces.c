#include <microhttpd.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/tasks.h"
#include "server/routes/handlers.h"

#define COMMON_KEYS "repository", "name", "git", "jj"

enum {
    TEXT_SIZE_MAX = 4096
};

const char *const workspace_open_keys[] = {COMMON_KEYS, "from", "shared", NULL};
const char *const workspace_diff_keys[] = {COMMON_KEYS, "summary", "text", NULL};
const char *const workspace_sync_keys[] = {COMMON_KEYS, "from", NULL};
const char *const workspace_park_keys[] = {COMMON_KEYS, "message", NULL};
const char *const workspace_accept_keys[] = {COMMON_KEYS, "expect", NULL};
const char *const workspace_close_keys[] = {COMMON_KEYS, "discard", NULL};

// These give -EINVAL for a wrong value. `kept` owns the texts.

static int text_read(const json_t *body, const char *key, bool is_path, strings *kept,
                     const char **out, failure *why) {
    const json_t *value = json_object_get(body, key);
    if (!value)
        return 0;
    const char *text = json_string_value(value);
    if (!text || !text[0] || strlen(text) > TEXT_SIZE_MAX || strstr(text, "\\x00") ||
        (is_path && text[0] != '/'))
        return failure_set(why, -EINVAL, "\"%s\" must be %s of 1 to %d bytes", key,
                           is_path ? "an absolute path" : "text", TEXT_SIZE_MAX);
    if (strings_adopt(kept, text_unescape(text)) < 0)
        return -ENOMEM;
    *out = kept->items[kept->count - 1];
    return 0;
}

static int flag_read(const json_t *body, const char *key, bool *out, failure *why) {
    const json_t *value = json_object_get(body, key);
    *out = json_is_true(value);
    return !value || json_is_boolean(value)
               ? 0
               : failure_set(why, -EINVAL, "\"%s\" must be true or false", key);
}

static int order_read(const json_t *body, strings *kept, lane_order *out, failure *why) {
    int r;
    if ((r = text_read(body, "repository", true, kept, &out->directory, why)) < 0 ||
        (r = text_read(body, "git", true, kept, &out->git, why)) < 0 ||
        (r = text_read(body, "jj", true, kept, &out->jj, why)) < 0 ||
        (r = text_read(body, "name", false, kept, &out->name, why)) < 0 ||
        (r = text_read(body, "from", false, kept, &out->from, why)) < 0 ||
        (r = text_read(body, "expect", false, kept, &out->expect, why)) < 0 ||
        (r = text_read(body, "message", false, kept, &out->message, why)) < 0 ||
        (r = flag_read(body, "shared", &out->shared, why)) < 0 ||
        (r = flag_read(body, "discard", &out->discard, why)) < 0 ||
        (r = flag_read(body, "summary", &out->summary, why)) < 0 ||
        (r = flag_read(body, "text", &out->text, why)) < 0)
        return r;
    return out->directory ? 0 : failure_set(why, -EINVAL, "the body must name a \"repository\"");
}

static int task_answer(request *self, lane_task *task, failure *why) {
    auto_strings strings kept = {0};
    lane_order order = {0};
    json_t *answer;
    int r = order_read(self->body, &kept, &order, why);
    if (r == 0 && (r = lane_task_run(self->service->engine, task, &order, &answer, why)) == 0)
        return request_answer_json(self, answer);
    return r == -EINVAL ? request_refuse(self, MHD_HTTP_BAD_REQUEST, "%s", why->text) : r;
}

int workspaces_get(request *self, failure *why) {
    json_t *lanes;
    int r = lanes_describe(self->service->engine, &lanes, why);
    return r < 0 ? r : request_answer_json(self, json_pack("{so}", "workspaces", lanes));
}

int workspace_open_post(request *self, failure *why) {
    return task_answer(self, lane_open, why);
}

int workspace_diff_post(request *self, failure *why) {
    return task_answer(self, lane_diff, why);
}

int workspace_sync_post(request *self, failure *why) {
    return task_answer(self, lane_sync, why);
}

int workspace_park_post(request *self, failure *why) {
    return task_answer(self, lane_park, why);
}

int workspace_accept_post(request *self, failure *why) {
    return task_answer(self, lane_accept, why);
}

int workspace_close_post(request *self, failure *why) {
    return task_answer(self, lane_close, why);
}
