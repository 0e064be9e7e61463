#include "engine/rows.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/list.h"
#include "engine/base/text.h"
#include "engine/platform/traits.h"

struct rows {
    bool all;
    atomic_bool writable;
    atomic_size_t counts[ROW_STATUS_COUNT], private_count;
    // Each status and step has its own room, so that no flood of one kind can crowd out a graver
    // one.
    atomic_size_t listed[ROW_STATUS_COUNT][STEP_COUNT];
    pthread_mutex_t lock;
    row *items; // a row's texts share one allocation, which starts at `target`
    size_t count, capacity;
    strings repositories;
};

// No step may open a directory without those that close what is in it.
step_set steps_complete(step_set steps) {
    if (steps & STEP_BIT(STEP_APPLY_ACL))
        steps |= STEP_BIT(STEP_DENY_CONTROL);
    if (steps & STEP_BIT(STEP_DENY_CONTROL))
        steps |= STEP_BIT(STEP_DENY_SECRETS);
    return steps | STEP_BIT(STEP_PROVISION);
}

const char *step_name(step_id step) {
    static const char *const names[STEP_COUNT] = {
        [STEP_PROVISION] = "provision",
        [STEP_APPLY_ACL] = "apply-acl",
        [STEP_DENY_SECRETS] = "deny-secrets",
        [STEP_DENY_CONTROL] = "deny-control",
        [STEP_LOOSE_REFS] = "loose-refs",
        [STEP_MANAGED_CLAUDE] = "managed-claude",
        [STEP_AGENT_CLAUDE] = "agent-claude",
        [STEP_GUARD_INSTALL] = "guard-install",
        [STEP_AGENT_WORKSPACE] = "agent-workspace",
        [STEP_HOST] = "host",
        [STEP_GUARD] = "guard",
        [STEP_SCAN] = "scan",
        [STEP_RUN] = "run",
    };
    return names[step];
}

bool step_parse(const char *name, step_id *out) {
    for (step_id step = 0; step < STEP_HOST; step++) {
        if (text_equal(name, step_name(step))) {
            *out = step;
            return true;
        }
    }
    return false;
}

const char *row_status_name(row_status status) {
    static const char *const names[ROW_STATUS_COUNT] = {
        [ROW_INTRUSION] = "intrusion", [ROW_ERROR] = "error",     [ROW_FINDING] = "finding",
        [ROW_UNWATCHED] = "unwatched", [ROW_DRIFT] = "drift",     [ROW_WARN] = "warn",
        [ROW_PENDING] = "pending",     [ROW_CHANGED] = "changed", [ROW_OK] = "ok",
    };
    return names[status];
}

rows *rows_new(bool all) {
    rows *self = malloc(sizeof *self);
    if (self)
        *self = (rows){.all = all, .lock = PTHREAD_MUTEX_INITIALIZER};
    return self;
}

void rows_free(rows *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        free((char *)self->items[i].target);
    free(self->items);
    strings_clear(&self->repositories);
    free(self);
}

static size_t rows_cap(const rows *self) {
    return self->all ? ROWS_LISTED_ALL : ROWS_LISTED;
}

bool rows_listing(const rows *self, step_id step, row_status status) {
    return (self->all || status != ROW_OK) && self->listed[status][step] < rows_cap(self);
}

void rows_tally(rows *self, row_status status, size_t count) {
    self->counts[status] += count;
}

void rows_tally_private(rows *self, size_t count) {
    self->private_count += count;
}

static bool row_copy_texts(row *copy) {
    const char **texts[] = {&copy->target, &copy->detail, &copy->fix, &copy->rule};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    char *at = copy->target ? malloc(size) : NULL;
    for (size_t i = 0; at && i < COUNT_OF(texts); i++) {
        const char *original = *texts[i];
        if (original) {
            *texts[i] = at;
            at = stpcpy(at, original) + 1;
        }
    }
    return at != NULL;
}

void rows_add(rows *self, const row *added) {
    rows_tally(self, added->status, 1);
    if (!rows_listing(self, added->step, added->status))
        return;
    row copy = *added;
    pthread_mutex_lock(&self->lock);
    if (array_reserve(&self->items, &self->capacity, self->count + 1, sizeof copy) == 0 &&
        row_copy_texts(&copy)) {
        self->items[self->count++] = copy;
        self->listed[copy.status][copy.step]++;
    } else {
        rows_tally(self, ROW_ERROR, 1);
    }
    pthread_mutex_unlock(&self->lock);
}

void rows_addf(rows *self, step_id step, row_status status, const char *target, const char *fix,
               const char *detail_format, ...) {
    char detail[1024];
    va_list arguments;
    va_start(arguments, detail_format);
    (void)vsnprintf(detail, sizeof detail, detail_format, arguments);
    va_end(arguments);
    rows_add(
        self,
        &(row){.step = step, .status = status, .target = target, .detail = detail, .fix = fix});
}

void rows_add_error(rows *self, step_id step, const char *target, const char *action, int error) {
    const char *fix = REMEDY_FOR_EPERM;
    rows_addf(self, step, ROW_ERROR, target,
              fix && error == -EPERM ? fix : "remove the cause, then run this again",
              "cannot %s: %s", action, strerror(-error));
}

void rows_add_repository(rows *self, const char *path) {
    pthread_mutex_lock(&self->lock);
    if (self->repositories.count < REPOSITORIES_LISTED &&
        strings_add(&self->repositories, path) < 0)
        rows_tally(self, ROW_ERROR, 1);
    pthread_mutex_unlock(&self->lock);
}

void rows_note_writable(rows *self) {
    self->writable = true;
}

bool rows_writable(const rows *self) {
    return self->writable;
}

size_t rows_count(const rows *self, row_status status) {
    return self->counts[status];
}

bool rows_passed(const rows *self) {
    for (row_status status = 0; row_status_fails(status); status++) {
        if (self->counts[status] > 0)
            return false;
    }
    return true;
}

// The two steps that have a row for nearly every file come last, so that the cap cuts only those.
static unsigned step_rank(step_id step) {
    return step == STEP_APPLY_ACL ? STEP_COUNT + 1 : step == STEP_DENY_CONTROL ? STEP_COUNT : step;
}

static int row_compare(const void *left, const void *right) {
    const row *a = left, *b = right;
    if (a->status != b->status)
        return a->status < b->status ? -1 : 1;
    if (a->step != b->step)
        return step_rank(a->step) < step_rank(b->step) ? -1 : 1;
    int order = strcmp(a->target, b->target);
    return order == 0 && a->rule && b->rule ? strcmp(a->rule, b->rule) : order;
}

const row *rows_sorted(rows *self, size_t *count) {
    if (self->count > 0)
        qsort(self->items, self->count, sizeof *self->items, row_compare);
    *count = self->count < rows_cap(self) ? self->count : rows_cap(self);
    return self->items;
}

static bool set_text(json_t *object, const char *key, const char *text) {
    return !text || json_object_set_new_nocheck(object, key, text_json(text)) == 0;
}

static bool set_count(json_t *object, const char *key, size_t count) {
    return count == 0 ||
           json_object_set_new_nocheck(object, key, json_integer((json_int_t)count)) == 0;
}

static json_t *row_json(const row *self) {
    json_auto_t *object = json_object();
    bool whole = set_text(object, "step", step_name(self->step)) &&
                 set_text(object, "target", self->target) &&
                 set_text(object, "status", row_status_name(self->status)) &&
                 set_text(object, "detail", self->detail) && set_text(object, "fix", self->fix) &&
                 set_text(object, "rule", self->rule) && set_count(object, "count", self->count);
    return whole ? json_incref(object) : NULL;
}

json_t *rows_json(rows *self) {
    json_auto_t *counts = json_object();
    json_auto_t *list = json_array();
    size_t listed, listable = 0;
    const row *sorted = rows_sorted(self, &listed);
    for (size_t i = 0; i < listed; i++) {
        if (json_array_append_new(list, row_json(&sorted[i])) < 0)
            return NULL;
    }
    for (row_status status = 0; status < ROW_STATUS_COUNT; status++) {
        if (!set_count(counts, row_status_name(status), self->counts[status]))
            return NULL;
        listable += self->all || status != ROW_OK ? self->counts[status] : 0;
    }
    json_auto_t *report = json_pack("{ss sO sO}", "result", rows_passed(self) ? "PASSED" : "FAILED",
                                    "counts", counts, "rows", list);
    bool whole =
        report && set_count(report, "rows_omitted", listable - listed) &&
        set_count(report, "private", self->private_count) &&
        (self->repositories.count == 0 ||
         json_object_set_new(report, "repositories", strings_json(&self->repositories)) == 0);
    return whole ? json_incref(report) : NULL;
}
