// What a survey is to do. It is JSON, since the service sends it to a worker.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/paths.h"
#include "engine/scan/survey_state.h"

json_t *survey_order(const policy *rules) {
    if (!rules)
        return json_object();
    json_auto_t *roots = json_array();
    strings_foreach(root, &rules->roots) {
        if (json_array_append_new(roots, text_json(root)) < 0)
            return NULL;
    }
    return json_pack("{ss sO so so so}", "settings", rules->scan, "roots", roots, "home",
                     text_json(rules->owner.home), "allow",
                     json_deep_copy(document_get(rules->merged, "secrets.allow")), "exclude",
                     json_deep_copy(document_get(rules->merged, "exclude")));
}

static int patterns_read(const json_t *order, const char *key, globs *out) {
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(order, key), i, item) {
        auto_free char *home = text_unescape(json_string_value(json_object_get(order, "home")));
        auto_free char *pattern = text_unescape(json_string_value(item));
        int r = home && pattern ? pattern_add(out, pattern, home) : -ENOMEM;
        if (r < 0)
            return r;
    }
    return 0;
}

static int order_read(survey *self, const json_t *order) {
    const char *settings = json_string_value(json_object_get(order, "settings"));
    if (settings && !(self->settings = strdup(settings)))
        return -ENOMEM;
    (void)confidence_parse(json_string_value(json_object_get(order, "confidence")), &self->least);
    self->all = json_is_true(json_object_get(order, "all"));
    self->lists_skipped = self->all || json_is_true(json_object_get(order, "skipped"));
    self->binds = json_is_true(json_object_get(order, "bind"));
    size_t i;
    const json_t *root;
    json_array_foreach(json_object_get(order, "roots"), i, root) {
        if (strings_adopt(&self->roots, text_unescape(json_string_value(root))) < 0)
            return -ENOMEM;
    }
    int r = patterns_read(order, "allow", &self->allow);
    return r < 0 ? r : patterns_read(order, "exclude", &self->exclude);
}

int survey_open(const json_t *order, survey **out) {
    auto_survey survey *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (survey){.least = CONFIDENCE_LOW, .lock = PTHREAD_MUTEX_INITIALIZER};
    int r = order_read(self, order);
    if (r < 0 || (r = scanner_open(self->settings, &self->scanners[0])) < 0)
        return r;
    if (!(self->rows = rows_new(self->all)) || !(self->details = json_object()))
        return -ENOMEM;
    *out = pointer_take(&self);
    return 0;
}

void survey_close(survey **slot) {
    survey *self = pointer_take(slot);
    if (!self)
        return;
    for (size_t i = 0; i < COUNT_OF(self->scanners); i++)
        scanner_close(&self->scanners[i]);
    manifest_clear(&self->digests);
    json_decref(self->details);
    rows_free(self->rows);
    globs_clear(&self->allow);
    globs_clear(&self->exclude);
    strings_clear(&self->roots);
    free(self->settings);
    free(self);
}

bool survey_allows(const survey *self, const char *directory, const char *name) {
    const char *root = self->allow.count ? paths_holding(&self->roots, directory) : NULL;
    return globs_match(&self->allow, directory, root ? strlen(root) : 0, name);
}

bool survey_excludes(const survey *self, const char *directory, const char *name) {
    const char *root = self->exclude.count ? paths_holding(&self->roots, directory) : NULL;
    return root && globs_match(&self->exclude, directory, strlen(root), name);
}
