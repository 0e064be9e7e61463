#include "cli/table.h"

#include <stdio.h>

#include "cli/fields.h"
#include "cli/output.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    GROUP_ROWS_SHOWN = 5,
    GROUPS_SHOWN = 6, // of each status in each step
};

typedef struct {
    bool all, is_plan;
    size_t omitted; // rows that the report counts and does not list
    size_t hidden;  // rows that it lists and we do not show
    int status_width, step_width;
} table;

// Adds `row` to the group of its status and step that shares `field`.
static int group_add(json_t *groups, json_t *row, const char *field) {
    auto_free char *key = text_format("%s %s %s %s", field_text(row, "status"),
                                      field_text(row, "step"), field, field_text(row, field));
    if (!key)
        return -ENOMEM;
    if (!json_object_get(groups, key) && json_object_set_new_nocheck(groups, key, json_array()) < 0)
        return -ENOMEM;
    return json_array_append(json_object_get(groups, key), row) < 0 ? -ENOMEM : 0;
}

// Rows group by their detail, and those whose detail is theirs alone by their fix. jansson keeps
// an object's members in order, so the groups stay in the order of their first rows.
static json_t *rows_group(const json_t *list) {
    json_auto_t *by_detail = json_object();
    json_auto_t *groups = json_object();
    size_t i;
    json_t *row, *alike;
    json_array_foreach(list, i, row) {
        if (group_add(by_detail, row, "detail") < 0)
            return NULL;
    }
    const char *key;
    json_object_foreach(by_detail, key, alike) {
        int r = json_array_size(alike) > 1 ? json_object_set_nocheck(groups, key, alike)
                                           : group_add(groups, json_array_get(alike, 0), "fix");
        if (r < 0)
            return NULL;
    }
    return json_incref(groups);
}

static bool rows_share(const json_t *row, const json_t *other, const char *field) {
    return other && field_is(row, field, field_text(other, field));
}

static int table_indent(const table *self) {
    return self->status_width + self->step_width + 4;
}

static void row_start(const table *self, const json_t *row) {
    row_look look = row_look_of(row, self->is_plan);
    output_toned(look.colour, "%-*s  ", self->status_width, look.label);
    const char *step = field_text(row, "step");
    output_text(step);
    printf("%*s", self->step_width + 2 - (int)strnlen(step, (size_t)self->step_width), "");
}

static void target_print(const json_t *row) {
    output_text(field_text(row, "target"));
    if (json_object_get(row, "rule")) {
        printf(" (%zu of ", field_count(row, "count"));
        output_text(field_text(row, "rule"));
        putchar(')');
    }
    putchar('\n');
}

static void note_print(const table *self, const char *label, const char *text) {
    if (!text[0])
        return;
    printf("%*s", table_indent(self) + 2, "");
    output_toned(TONE_STRONG, "%s", label);
    output_text(text);
    putchar('\n');
}

static void more_print(const table *self, size_t count) {
    printf("%*s", table_indent(self), "");
    output_toned(TONE_FAINT, "and %s%zu more like these", self->omitted ? "at least " : "", count);
    putchar('\n');
}

// A detail or a fix is printed once, after the run of targets that it applies to.
static void group_print(table *self, const json_t *group) {
    size_t count = json_array_size(group);
    size_t shown = self->all || count <= GROUP_ROWS_SHOWN + 1 ? count : GROUP_ROWS_SHOWN;
    bool continues = false;
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(group, i);
        const json_t *next = i + 1 < shown ? json_array_get(group, i + 1) : NULL;
        if (continues && !self->all)
            printf("%*s", table_indent(self), "");
        else
            row_start(self, row);
        target_print(row);
        bool same_fix = rows_share(row, next, "fix");
        continues = same_fix && rows_share(row, next, "detail");
        if (!continues)
            note_print(self, "", field_text(row, "detail"));
        if (!same_fix && !row_look_of(row, self->is_plan).planned)
            note_print(self, "fix: ", field_text(row, "fix"));
    }
    if (shown < count)
        more_print(self, count - shown);
    self->hidden += count - shown;
}

static void groups_print(table *self, json_t *groups) {
    const json_t *previous = NULL;
    size_t run = 0;
    const char *key;
    json_t *group;
    json_object_foreach(groups, key, group) {
        const json_t *row = json_array_get(group, 0);
        run =
            rows_share(row, previous, "status") && rows_share(row, previous, "step") ? run + 1 : 0;
        previous = row;
        if (self->all || run < GROUPS_SHOWN)
            group_print(self, group);
        else
            self->hidden += json_array_size(group);
    }
}

static void column_widen(int *width, const char *text) {
    int size = (int)strnlen(text, 32);
    *width = size > *width ? size : *width;
}

static void heading_print(table *self, const json_t *list) {
    column_widen(&self->status_width, "STATUS");
    column_widen(&self->step_width, "STEP");
    size_t i;
    json_t *row;
    json_array_foreach(list, i, row) {
        column_widen(&self->status_width, row_look_of(row, self->is_plan).label);
        column_widen(&self->step_width, field_text(row, "step"));
    }
    output_toned(TONE_FAINT, "%-*s  %-*s  TARGET", self->status_width, "STATUS", self->step_width,
                 "STEP");
    putchar('\n');
}

static void remainder_print(const table *self) {
    size_t count = self->hidden + self->omitted;
    const char *advice = self->all       ? "the report counts them without listing them"
                         : self->omitted ? "--all lists them"
                                         : "--all or --json lists them";
    if (count > 0)
        printf("%zu more row%s not shown; %s.\n", count, count == 1 ? " is" : "s are", advice);
}

int table_print(const json_t *predicate, bool all) {
    const json_t *list = json_object_get(predicate, "rows");
    if (json_array_size(list) == 0)
        return 0;
    json_auto_t *groups = rows_group(list);
    if (!groups)
        return -ENOMEM;
    table self = {.all = all,
                  .is_plan = field_is(predicate, "kind", "plan"),
                  .omitted = field_count(predicate, "rows_omitted")};
    heading_print(&self, list);
    groups_print(&self, groups);
    putchar('\n');
    remainder_print(&self);
    return 0;
}
