// A scan for people: a line for each finding, which an editor can jump to.

#include <stdio.h>

#include "cli/commands/scan.h"
#include "cli/fields.h"
#include "cli/output.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static void row_print(const json_t *item) {
    bool piped = field_is(item, "target", "-");
    output_text(piped ? "(standard input)" : field_text(item, "target"));
    if (field_count(item, "line"))
        printf(":%zu", field_count(item, "line"));
    printf(": ");
    row_look look = row_look_of(item, false);
    if (json_object_get(item, "rule")) {
        output_text(field_text(item, "rule"));
        printf(", %zu time%s", field_count(item, "count"), plural_s(field_count(item, "count")));
    } else {
        output_toned(look.colour, "%s", look.label);
    }
    if (field_count(item, "line")) {
        bool sure = field_is(item, "confidence", confidence_name(CONFIDENCE_HIGH));
        output_toned(sure ? TONE_BAD : TONE_CAUTION, " (%s confidence)",
                     field_text(item, "confidence"));
    } else if (json_object_get(item, "detail")) {
        printf(": ");
        output_text(field_text(item, "detail"));
    }
    putchar('\n');
}

static void rows_print(const json_t *list) {
    size_t i;
    const json_t *item;
    json_array_foreach(list, i, item) {
        row_print(item);
        const char *fix = field_text(item, "fix");
        if (fix[0] && !field_is(json_array_get(list, i + 1), "fix", fix)) {
            output_toned(TONE_STRONG, "  fix: ");
            output_text(fix);
            putchar('\n');
        }
    }
    if (i > 0)
        putchar('\n');
}

static void skipped_print(json_t *skipped) {
    const char *kind, *separator = "; skipped ";
    json_t *count;
    json_object_foreach(skipped, kind, count) {
        printf("%s%zu ", separator, field_count(skipped, kind));
        output_text(kind);
        separator = ", ";
    }
}

void scan_print(const json_t *predicate) {
    const json_t *scanned = json_object_get(predicate, "scanned");
    const json_t *counts = json_object_get(predicate, "counts");
    size_t findings = field_count(counts, row_status_name(ROW_FINDING));
    size_t errors = field_count(counts, row_status_name(ROW_ERROR));
    size_t files = field_count(scanned, "files"), omitted = field_count(predicate, "rows_omitted");
    rows_print(json_object_get(predicate, "rows"));
    if (omitted > 0)
        printf("%zu more not shown; --all lists up to %d.\n", omitted, ROWS_LISTED_ALL);
    verdict_print_result(predicate);
    printf(": %zu finding%s in %zu file%s scanned", findings, plural_s(findings), files,
           plural_s(files));
    if (errors > 0)
        printf("; %zu error%s", errors, plural_s(errors));
    skipped_print(json_object_get(scanned, "skipped"));
    putchar('\n');
}

int scan_print_rules(const scanner *rules, bool as_json) {
    json_auto_t *list = json_array();
    size_t position = 0;
    for (const scan_rule *rule; (rule = scanner_next_rule(rules, &position));) {
        const char *level = confidence_name(rule->confidence);
        if (!as_json) {
            printf("%-34s %-6s  ", rule->name, level);
            output_bytes(rule->description);
            putchar('\n');
        } else if (json_array_append_new(list,
                                         json_pack("{ss ss ss}", "name", rule->name, "confidence",
                                                   level, "description", rule->description)) < 0) {
            return -ENOMEM;
        }
    }
    if (as_json)
        output_json(list);
    return 0;
}
