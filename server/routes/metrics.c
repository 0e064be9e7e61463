// The status in Prometheus's text format, version 0.0.4.

#include "attest/statement.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "server/routes/status.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

// The first failure sticks, so that only the end has to check.
typedef struct {
    buffer text;
    const char *family;
    bool failed;
} exposition;

static void text_add(exposition *self, const char *text) {
    self->failed |= buffer_append(&self->text, text, strlen(text)) < 0;
}

static void family_begin(exposition *self, const char *name, const char *help) {
    const char *last_word = strrchr(name, '_');
    self->family = name;
    self->failed |=
        buffer_printf(&self->text, "# HELP isolation_%s %s\n# TYPE isolation_%s %s\n", name, help,
                      name, last_word && text_equal(last_word, "_total") ? "counter" : "gauge") < 0;
}

// The value is from a JSON string, so it is UTF-8 already.
static void label_add(exposition *self, const char *name, const char *value) {
    text_add(self, name);
    text_add(self, "=\"");
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            text_add(self, "\\");
        text_add(self, *value == '\n' ? "n" : (char[]){*value, '\0'});
    }
    text_add(self, "\"");
}

// `labels` holds names and values by turns, or is NULL.
static void sample_add(exposition *self, const char *const *labels, json_int_t value) {
    text_add(self, "isolation_");
    text_add(self, self->family);
    for (const char *const *at = labels; at && *at; at += 2) {
        text_add(self, at == labels ? "{" : ",");
        label_add(self, at[0], at[1]);
    }
    self->failed |=
        buffer_printf(&self->text, "%s %" JSON_INTEGER_FORMAT "\n", labels ? "}" : "", value) < 0;
}

static void single_add(exposition *self, const char *name, json_int_t value, const char *help) {
    family_begin(self, name, help);
    sample_add(self, NULL, value);
}

// What is missing reads as "" or 0.

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_int_t number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static json_int_t time_of(const json_t *object, const char *key) {
    time_t time;
    return attest_time_parse(text_of(object, key), &time) ? time : 0;
}

static void host_add(exposition *self, const json_t *status) {
    family_begin(self, "info", "The host, and the digest of its merged declaration.");
    sample_add(self,
               LABELS("version", text_of(status, "version"), "host", text_of(status, "host"),
                      "owner", text_of(status, "owner"), "agent", text_of(status, "agent"),
                      "policy", text_of(status, "policy")),
               1);
    family_begin(self, "root_info", "A declared root.");
    size_t index;
    const json_t *root;
    json_array_foreach(json_object_get(status, "roots"), index, root) {
        sample_add(self, LABELS("path", json_string_value(root)), 1);
    }
    single_add(self, "applied", json_is_true(json_object_get(status, "applied")),
               "1 between the first apply and a revert.");
}

static void reports_add(exposition *self, json_t *latest) {
    // No alert fires on a series that is absent, so a witness that never ran gets its zeros.
    if (!json_object_get(latest, "witness"))
        self->failed |= json_object_set_new(latest, "witness", json_object()) < 0;
    const char *kind;
    json_t *last;
    family_begin(self, "report_passed", "1 if the latest report of this kind passed.");
    json_object_foreach(latest, kind, last) {
        sample_add(self, LABELS("kind", kind), text_equal(text_of(last, "result"), "PASSED"));
    }
    family_begin(self, "report_timestamp_seconds",
                 "When that report was issued; 0 if there is none since the service started.");
    json_object_foreach(latest, kind, last) {
        sample_add(self, LABELS("kind", kind), time_of(last, "issued_at"));
    }
    family_begin(self, "report_rows", "That report's rows, by status.");
    json_object_foreach(latest, kind, last) {
        for (row_status each = 0; each < ROW_STATUS_COUNT; each++) {
            const char *name = row_status_name(each);
            sample_add(self, LABELS("kind", kind, "status", name),
                       number_of(json_object_get(last, "counts"), name));
        }
    }
}

static void guard_add(exposition *self, const json_t *health, const policy *rules) {
    static const char *const states[] = {"off", "starting", "live", "degraded", "failed"};
    family_begin(self, "guard_state", "1 for the state that the guard is in.");
    for (size_t i = 0; i < COUNT_OF(states); i++)
        sample_add(self, LABELS("state", states[i]),
                   text_equal(states[i], text_of(health, "state")));
    single_add(self, "guard_watched_directories", number_of(health, "watches"),
               "Directories that the guard watches.");
    single_add(self, "guard_unwatched_directories", number_of(health, "unwatched"),
               "Directories that it should watch and cannot.");
    single_add(self, "guard_pending_paths", number_of(health, "pending"),
               "Paths that stay closed until it has looked at them.");
    single_add(self, "guard_pass_timestamp_seconds", time_of(health, "last_pass"),
               "When its latest full pass ended; 0 if there is none since the service started.");
    single_add(self, "guard_interval_seconds",
               number_of(json_object_get(rules->merged, "guard"), "interval"),
               "The declared time between full passes.");
    single_add(self, "exposures_total", number_of(health, "exposures"),
               "Protected paths that the guard found open, and closed.");
    single_add(self, "intrusions", number_of(health, "intrusions"), "Intrusions that stand.");
}

static void log_add(exposition *self, const json_t *head) {
    single_add(self, "log_events_total", number_of(head, "sequence"), "Events ever logged.");
    single_add(self, "log_lost_events_total", number_of(head, "lost"),
               "Events that could not be stored.");
}

int metrics_get(request *self, failure *why) {
    (void)why;
    auto_policy policy *rules = engine_policy(self->service->engine);
    json_auto_t *status = status_new(self->service);
    if (!status)
        return -ENOMEM;
    exposition page = {0};
    host_add(&page, status);
    reports_add(&page, json_object_get(status, "last"));
    guard_add(&page, json_object_get(status, "guard"), rules);
    log_add(&page, json_object_get(status, "log"));
    if (page.failed)
        buffer_clear(&page.text);
    return request_answer(self, "text/plain; version=0.0.4; charset=utf-8", page.text.data);
}
