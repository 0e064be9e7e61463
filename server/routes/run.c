// POST /run starts a command, and afterwards signs the report of it.

#include "engine/run/run.h"
#include "attest/verify.h"
#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/paths.h"
#include "engine/workspace/lane.h"
#include "server/routes/handlers.h"

enum {
    HIDDEN_MAX = 1024,
    WAIT_SECONDS = 10
};

// What the caller can put right, and is shown as it is.
#define REFUSED (-EBUSY)

const char *const run_keys[] = {"command", "directory", "environment", "workspace",  "git",
                                "jj",      "view",      "hide",        "fresh_home", "record",
                                "nonce",   "report_of", NULL};

typedef struct {
    char *origin, *workspace, *git, *jj;
    strings offered, hide;
    const char *view, *nonce;
    int record;
} run_wish;

static void wish_clear(run_wish *self) {
    free(self->origin);
    free(self->workspace);
    free(self->git);
    free(self->jj);
    strings_clear(&self->offered);
    strings_clear(&self->hide);
}

// Either may be absent.
static int text_read(const char *escaped, char **out) {
    return !escaped || (*out = text_unescape(escaped)) ? 0 : -ENOMEM;
}

static int texts_read(const json_t *list, strings *out) {
    if (list && !json_is_array(list))
        return -EINVAL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *escaped = json_string_value(json_array_get(list, i));
        int r = escaped ? strings_adopt(out, text_unescape(escaped)) : -EINVAL;
        if (r < 0)
            return r;
    }
    return 0;
}

static int wish_read(json_t *body, run_wish *out, run_order *order, failure *why) {
    const char *origin, *workspace = NULL, *git = NULL, *jj = NULL;
    json_t *words, *offered = NULL, *hide = NULL;
    int fresh_home = false;
    json_error_t error;
    if (json_unpack_ex(body, &error, JSON_STRICT, "{so ss s?o s?s s?s s?s s?s s?o s?b s?b s?s}",
                       "command", &words, "directory", &origin, "environment", &offered,
                       "workspace", &workspace, "git", &git, "jj", &jj, "view", &out->view, "hide",
                       &hide, "fresh_home", &fresh_home, "record", &out->record, "nonce",
                       &out->nonce) < 0)
        return failure_set(why, -EINVAL, "the body needs a \"command\" and a \"directory\": %s",
                           error.text);
    order->fresh_home = fresh_home;
    int r = texts_read(words, &order->command);
    if (r < 0 || (r = texts_read(offered, &out->offered)) < 0 ||
        (r = texts_read(hide, &out->hide)) < 0)
        return r != -EINVAL
                   ? r
                   : failure_set(why, r, "command, environment and hide are lists of text");
    if (order->command.count == 0 || origin[0] != '/')
        return failure_set(why, -EINVAL, "it needs a command, and a directory that is absolute");
    if (out->nonce && !attest_nonce_valid(out->nonce))
        return failure_set(why, -EINVAL,
                           "the nonce must be 16 to 128 characters of the base64url alphabet");
    if ((r = text_read(origin, &out->origin)) < 0 || (r = text_read(git, &out->git)) < 0 ||
        (r = text_read(jj, &out->jj)) < 0)
        return r;
    return text_read(workspace, &out->workspace);
}

static int agent_find(engine *host, const policy *rules, account *out, failure *why) {
    journal_head head = journal_state(engine_memory(host)->journal);
    if (!head.applied || !(head.steps & STEP_BIT(STEP_DENY_CONTROL)))
        return failure_set(why, REFUSED,
                           "the boundary is not applied; run 'isolation apply' first");
    int r = account_by_name(rules->agent, out);
    if (r < 0 && r != -ENOENT)
        return failure_set(why, r, "cannot look up %s: %s", rules->agent, strerror(-r));
    if (r < 0 || out->uid != head.ids.agent || out->uid == 0)
        return failure_set(why, REFUSED,
                           "the boundary was not applied for the account %s as it is now; see "
                           "'isolation witness'",
                           rules->agent);
    return 0;
}

static int view_add(run_wish *wish, const policy *rules, failure *why) {
    const json_t *view = json_object_get(document_get(rules->merged, "views"), wish->view);
    if (!view)
        return failure_set(why, REFUSED,
                           "there is no view \"%.100s\"; declare it under \"views\" in %s, then "
                           "run 'isolation apply'",
                           wish->view, rules->path);
    return texts_read(json_object_get(view, "hide"), &wish->hide);
}

static int hidden_resolve(const run_wish *wish, const policy *rules, run_order *order,
                          failure *why) {
    if (wish->hide.count > HIDDEN_MAX)
        return failure_set(why, REFUSED, "at most %d paths can be hidden", HIDDEN_MAX);
    strings_foreach(given, &wish->hide) {
        if (!given[0])
            return failure_set(why, REFUSED, "a path to hide is empty");
        auto_free char *expanded = path_expand(given, rules->owner.home, order->directory);
        auto_free char *path = expanded ? path_tidy(expanded) : NULL;
        if (!path || (!strings_contain(&order->hide, path) && strings_add(&order->hide, path) < 0))
            return -ENOMEM;
    }
    return 0;
}

static int order_complete(engine *host, const policy *rules, run_wish *wish, run_order *order,
                          failure *why) {
    int r = agent_find(host, rules, &order->agent, why);
    if (r < 0 || (wish->view && (r = view_add(wish, rules, why)) < 0))
        return r;
    if (wish->workspace)
        r = lane_path_ensure(host, wish->origin, wish->workspace, wish->git, wish->jj,
                             &order->directory, why);
    else if (!(order->directory = strdup(wish->origin)))
        r = -ENOMEM;
    if (r < 0 || (r = hidden_resolve(wish, rules, order, why)) < 0)
        return r;
    return run_environment_build(order, rules, &wish->offered, wish->origin);
}

static int record_begin(const request *self, const policy *rules, const run_wish *wish,
                        char id[RUN_ID_SIZE], int *fd, failure *why) {
    json_auto_t *facts =
        json_pack("{sO sO* ss* ss* ss}", "command", json_object_get(self->body, "command"),
                  "workspace", json_object_get(self->body, "workspace"), "view", wish->view,
                  "nonce", wish->nonce, "policy_at_start", rules->digest);
    int r = facts ? run_record_begin(self->service->where.state, facts, id, fd) : -ENOMEM;
    return r < 0 ? failure_set(why, r, "cannot record the run: %s", strerror(-r)) : 0;
}

static int run_start(request *self, failure *why) {
    __attribute__((cleanup(wish_clear))) run_wish wish = {0};
    auto_order run_order order = {0};
    int r = wish_read(self->body, &wish, &order, why);
    if (r < 0)
        return r == -EINVAL ? request_refuse(self, 400, "%s", why->text) : r;
    if (!self->upgrade || !text_equal(self->upgrade, RUN_PROTOCOL))
        return request_refuse(self, 400,
                              "a run needs the header \"Upgrade: " RUN_PROTOCOL "\"; if you use "
                              "'isolation run', restart the service");
    engine *host = self->service->engine;
    auto_policy policy *rules = engine_policy(host);
    if ((r = order_complete(host, rules, &wish, &order, why)) < 0)
        return r;
    int pending = guard_wait(engine_guard(host), order.directory, WAIT_SECONDS * SECOND);
    run_welcome welcome;
    memset(&welcome, 0, sizeof welcome);
    welcome.pending = pending > 0 ? pending : 0;
    if (!engine_observe(host).applied)
        return failure_set(why, REFUSED, "the boundary was reverted meanwhile");
    auto_close int record = -1, channel = -1;
    if (wish.record && (r = record_begin(self, rules, &wish, welcome.id, &record, why)) < 0)
        return r;
    if ((r = run_launch(&order, record, &channel)) < 0)
        return failure_set(why, r, "cannot start a keeper for the run: %s", strerror(-r));
    return request_answer_channel(self, RUN_CHANNEL, &welcome, sizeof welcome, fd_take(&channel));
}

static int record_sign(request *self, json_t *facts, rows *seen, failure *why) {
    auto_policy policy *rules = engine_policy(self->service->engine);
    json_auto_t *fields =
        json_pack("{sO sO*}", "run", facts, "nonce", json_object_get(facts, "nonce"));
    if (!fields)
        return -ENOMEM;
    (void)json_object_del(facts, "nonce");
    return request_answer_report(self, (report){"run", NULL, rules, seen, .fields = fields}, why);
}

static int run_report(request *self, failure *why) {
    const char *state = self->service->where.state, *id;
    if (json_unpack(self->body, "{ss!}", "report_of", &id) < 0)
        return request_refuse(self, 400, "\"report_of\" is the id of a run, and stands alone");
    json_auto_t *facts = NULL;
    rows *seen = rows_new(true);
    int r = seen ? run_record_read(state, id, &facts, seen) : -ENOMEM;
    if (r == -ENOENT || r == -EBUSY)
        r = failure_set(why, REFUSED, "%s",
                        r == -EBUSY ? "that run has not been seen to end"
                                    : "there is no record of that run");
    else if (r < 0)
        failure_describe(why, "cannot read the record of the run: %s", strerror(-r));
    else if ((r = record_sign(self, facts, seen, why)) == 0)
        run_record_remove(state, id);
    rows_free(seen);
    return r;
}

int run_post(request *self, failure *why) {
    return json_object_get(self->body, "report_of") ? run_report(self, why) : run_start(self, why);
}
