// From what the scanner says of each text to the survey's rows and counts.

#include <inttypes.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/survey_state.h"

static const struct {
    const char *key, *detail;
} skips[SKIP_KIND_COUNT] = {
    [SKIP_BINARY] = {"binary", "skipped: it is binary"},
    [SKIP_UNREADABLE] = {"unreadable", "skipped: you may not read it"},
    [SKIP_SPECIAL] = {"special", "skipped: it is a pipe, socket or device"},
    [SKIP_SYMLINK] = {"symlink", "skipped: it is a symbolic link"},
    [SKIP_ALLOWED] = {"allowed", "skipped: \"secrets.allow\" names it"},
    [SKIP_EXCLUDED] = {"excluded", "skipped: \"exclude\" names it"},
};

rows *survey_rows(survey *self) {
    return self->rows;
}

void survey_skip(survey *self, const survey_item *item, skip_kind kind) {
    self->skipped[kind]++;
    if (self->lists_skipped || kind == SKIP_UNREADABLE || (item->asked && kind == SKIP_BINARY))
        rows_add(self->rows,
                 &(row){STEP_SCAN, ROW_WARN, .target = item->name, .detail = skips[kind].detail});
}

void survey_fail(survey *self, const survey_item *item, int error) {
    if (!item->asked && (error == -EACCES || error == -EPERM))
        survey_skip(self, item, SKIP_UNREADABLE);
    else
        rows_add_error(self->rows, STEP_SCAN, item->name, "scan it", error);
}

static int details_keep(survey *self, const char *name, const finding *found) {
    json_auto_t *target = text_json(name);
    auto_free char *key =
        target ? text_format("%s %s", found->rule->name, json_string_value(target)) : NULL;
    if (!key)
        return -ENOMEM;
    pthread_mutex_lock(&self->lock);
    int r = json_object_set_new(self->details, key,
                                json_pack("{sI ss}", "line", (json_int_t)found->line, "confidence",
                                          confidence_name(found->rule->confidence)));
    pthread_mutex_unlock(&self->lock);
    return r < 0 ? -ENOMEM : 0;
}

static void finding_add(survey *self, const survey_item *item, const finding *found) {
    char detail[320];
    snprintf(detail, sizeof detail, "%s, first on line %" PRIu64 " (%s confidence)",
             found->rule->description, found->line, confidence_name(found->rule->confidence));
    if (rows_listing(self->rows, STEP_SCAN, ROW_FINDING) &&
        details_keep(self, item->name, found) < 0)
        survey_fail(self, item, -ENOMEM);
    rows_add(self->rows,
             &(row){STEP_SCAN, ROW_FINDING, item->name, detail,
                    "remove and rotate it; if it is no secret, write isolation:allow on its line",
                    found->rule->name, (size_t)found->count});
}

static void outcome_add(survey *self, const survey_item *item, const scan_outcome *outcome,
                        uint64_t size) {
    if (item->allowed || outcome->binary) {
        survey_skip(self, item, item->allowed ? SKIP_ALLOWED : SKIP_BINARY);
        return;
    }
    self->files++;
    self->bytes += size;
    bool ok = true;
    for (size_t i = 0; i < outcome->count; i++) {
        if (outcome->findings[i].rule->confidence >= self->least) {
            finding_add(self, item, &outcome->findings[i]);
            ok = false;
        }
    }
    if (ok)
        rows_add(self->rows, &(row){STEP_SCAN, ROW_OK, .target = item->name});
}

static int digest_keep(survey *self, const char *name, source *text, bool clean) {
    int r = source_drain(text);
    if (r < 0)
        return r;
    pthread_mutex_lock(&self->lock);
    r = manifest_add(&self->digests, name, text->digest, clean);
    pthread_mutex_unlock(&self->lock);
    return r;
}

int survey_read(survey *self, const survey_item *item, source *text) {
    crypto_hash_sha256_state digest;
    if (self->binds)
        crypto_hash_sha256_init(text->digest = &digest);
    scanner **own = &self->scanners[item->thread];
    scan_outcome outcome = {0};
    int r = *own ? 0 : scanner_open(self->settings, own);
    if (r == 0 && !item->allowed)
        r = scanner_run(*own, text, SCAN_ALL, &outcome);
    if (r == 0 && self->binds)
        r = digest_keep(self, item->name, text,
                        !item->allowed && !outcome.binary && !outcome.count);
    text->digest = NULL;
    if (r == -E2BIG)
        rows_addf(self->rows, STEP_SCAN, ROW_ERROR, item->name,
                  "give the rule's repeats an upper bound, and do not nest them",
                  "cannot scan it: the rule \"%s\" takes too many steps",
                  scanner_stuck_rule(*own)->name);
    else if (r < 0)
        survey_fail(self, item, r);
    else
        outcome_add(self, item, &outcome, text->offset);
    return r == -E2BIG ? 0 : r;
}

int survey_text(survey *self, const char *name, const char *absolute, source *text) {
    survey_item item = {.name = name, .asked = !absolute};
    if (absolute) {
        auto_free char *directory = path_parent(absolute);
        item.allowed = directory && survey_allows(self, directory, path_name(absolute));
    }
    return survey_read(self, &item, text);
}

json_t *survey_summary(survey *self) {
    json_auto_t *skipped = json_object();
    for (skip_kind kind = 0; kind < SKIP_KIND_COUNT; kind++) {
        json_int_t count = (json_int_t)self->skipped[kind];
        if (count > 0 && json_object_set_new(skipped, skips[kind].key, json_integer(count)) < 0)
            return NULL;
    }
    json_int_t rule_count = 0;
    for (size_t position = 0; scanner_next_rule(self->scanners[0], &position);)
        rule_count++;
    return json_pack("{sI sI sO ss sI ss}", "files", (json_int_t)self->files, "bytes",
                     (json_int_t)self->bytes, "skipped", skipped, "confidence",
                     confidence_name(self->least), "rules", rule_count, "catalog",
                     built_in_rules.digest);
}

json_t *survey_report(survey *self) {
    json_auto_t *report = rows_json(self->rows);
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(report, "rows"), i, item) {
        const char *rule = json_string_value(json_object_get(item, "rule"));
        if (!rule)
            continue;
        auto_free char *key =
            text_format("%s %s", rule, json_string_value(json_object_get(item, "target")));
        if (!key || json_object_update(item, json_object_get(self->details, key)) < 0)
            return NULL;
    }
    return json_incref(report);
}

json_t *survey_subjects(survey *self) {
    return manifest_subjects(&self->digests);
}
