#include "cli/verdict.h"

#include <stdio.h>

#include "cli/fields.h"
#include "engine/base/cleanup.h"
#include "engine/rows.h"

static const struct {
    const char *kind, *passed, *failed;
} meanings[] = {
    {"witness", "the boundary holds", "the boundary does not hold"},
    {"attempt", "the agent was refused all that it tried", "not every try was seen to be refused"},
    {"scan", "no secret was found", "a secret was found, or not everything was read"},
    {"run", "what was hidden stayed so", "the view did not hold"},
    {"guard-run", "the guard has made a pass", "the guard found what it cannot mend"},
    {"guard-check", "everything is watched", "not everything is watched"},
    {"apply", "applied", "not everything could be applied"},
    {"revert", "the boundary is taken away", "not everything could be reverted"},
};

static bool status_is_planned(row_status status) {
    return status == ROW_DRIFT || status == ROW_PENDING || status == ROW_CHANGED;
}

static tone status_tone(row_status status) {
    if (row_status_fails(status))
        return TONE_BAD;
    return status == ROW_OK ? TONE_PLAIN : status == ROW_WARN ? TONE_CAUTION : TONE_CHANGE;
}

row_look row_look_of(const json_t *item, bool is_plan) {
    for (row_status status = 0; status < ROW_STATUS_COUNT; status++) {
        if (!field_is(item, "status", row_status_name(status)))
            continue;
        // Drift with any other fix, as in the host's checks, is left to the owner.
        if (is_plan && status_is_planned(status) &&
            (status != ROW_DRIFT || field_is(item, "fix", "isolation apply")))
            return (row_look){"change", TONE_CHANGE, true};
        return (row_look){row_status_name(status), status_tone(status), false};
    }
    return (row_look){"unknown", TONE_BAD, false};
}

static size_t status_count(const json_t *predicate, row_status status) {
    return field_count(json_object_get(predicate, "counts"), row_status_name(status));
}

static bool report_passed(const json_t *predicate) {
    return field_is(predicate, "result", "PASSED");
}

typedef struct {
    size_t changes, obstacles;
} plan_sums;

static plan_sums plan_sum(const json_t *predicate) {
    plan_sums sums = {0};
    for (row_status status = 0; status < ROW_STATUS_COUNT; status++) {
        if (status_is_planned(status))
            sums.changes += status_count(predicate, status);
        else if (row_status_fails(status))
            sums.obstacles += status_count(predicate, status);
    }
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(predicate, "rows"), i, item) {
        if (sums.changes > 0 && field_is(item, "status", row_status_name(ROW_DRIFT)) &&
            !row_look_of(item, true).planned) {
            sums.changes--;
            sums.obstacles++;
        }
    }
    return sums;
}

int verdict_status(const json_t *predicate) {
    bool would_change = field_is(predicate, "kind", "plan") && plan_sum(predicate).changes > 0;
    return report_passed(predicate) && !would_change ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

void verdict_print_result(const json_t *predicate) {
    bool passed = report_passed(predicate);
    output_toned(passed ? TONE_GOOD : TONE_BAD, "%s", passed ? "PASSED" : "FAILED");
}

void verdict_print_counts(const json_t *predicate) {
    const char *separator = "";
    for (row_status status = 0; status < ROW_STATUS_COUNT; status++) {
        size_t count = status_count(predicate, status);
        if (count > 0) {
            printf("%s%zu %s", separator, count, row_status_name(status));
            separator = ", ";
        }
    }
    if (!separator[0])
        printf("no rows");
}

static void plan_print(const json_t *predicate) {
    plan_sums sums = plan_sum(predicate);
    output_toned(TONE_STRONG, "Plan:");
    if (sums.changes > 0)
        printf(" %zu to change", sums.changes);
    else
        printf(" nothing to change");
    if (sums.obstacles > 0)
        output_toned(TONE_BAD, ", %zu for you to fix", sums.obstacles);
    if (status_count(predicate, ROW_WARN) > 0)
        printf(", %zu warn", status_count(predicate, ROW_WARN));
    printf(", %zu already ok.%s\n", status_count(predicate, ROW_OK),
           sums.changes > 0 ? " Nothing has changed yet; 'isolation apply' does it." : "");
}

static const char *report_meaning(const json_t *predicate) {
    bool passed = report_passed(predicate);
    if (passed && field_is(predicate, "kind", "apply") && !status_count(predicate, ROW_CHANGED))
        return "nothing to change";
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (field_is(predicate, "kind", meanings[i].kind))
            return passed ? meanings[i].passed : meanings[i].failed;
    }
    return field_text(predicate, "kind");
}

static void private_print(size_t count) {
    if (count == 1)
        printf("1 private file or directory stays closed to the agent, as its mode asks.\n");
    else if (count > 1)
        printf("%zu private files or directories stay closed to the agent, as their modes ask.\n",
               count);
}

void verdict_print(const json_t *predicate) {
    private_print(field_count(predicate, "private"));
    if (field_is(predicate, "kind", "plan")) {
        plan_print(predicate);
        return;
    }
    verdict_print_result(predicate);
    printf(": ");
    output_text(report_meaning(predicate));
    printf(" (");
    verdict_print_counts(predicate);
    printf(")\n");
}
