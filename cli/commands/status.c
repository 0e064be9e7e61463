#include <stdio.h>

#include "cli/fields.h"
#include "cli/service.h"
#include "cli/verdict.h"
#include "engine/base/text.h"

static void label_print(const char *label) {
    output_toned(TONE_FAINT, "%-10s", label);
}

static void host_print(const json_t *status) {
    static const char *const keys[] = {"host", "version", "owner", "agent", "policy", NULL};
    for (const char *const *key = keys; *key; key++) {
        label_print(*key);
        output_text(field_text(status, *key));
        putchar('\n');
    }
    label_print("roots");
    output_texts(json_object_get(status, "roots"));
    putchar('\n');
    label_print("boundary");
    puts(json_is_true(json_object_get(status, "applied"))
             ? "applied"
             : "not applied; 'isolation boundary' applies it");
}

static void guard_print(const json_t *status) {
    const json_t *guard = json_object_get(status, "guard"), *intrusion;
    label_print("guard");
    output_text(field_text(guard, "state"));
    if (!field_is(guard, "state", "off"))
        printf(": %zu directories watched, %zu unwatched, %zu pending",
               field_count(guard, "watches"), field_count(guard, "unwatched"),
               field_count(guard, "pending"));
    putchar('\n');
    size_t index;
    json_array_foreach(json_object_get(status, "intrusions"), index, intrusion) {
        output_toned(TONE_BAD, "intrusion ");
        output_text(field_text(intrusion, "path"));
        printf(", found %s\n", field_age(intrusion, "since", time(NULL)).text);
    }
}

static void running_print(const json_t *running) {
    if (!json_is_object(running))
        return;
    label_print("running");
    output_text(field_text(running, "kind"));
    printf(", %zu entries so far\n", field_count(running, "entries"));
}

static void last_print(const char *kind, const json_t *last, time_t now) {
    output_text(kind);
    printf("%*s", 13 - (int)strnlen(kind, 12), "");
    if (text_equal(kind, "plan")) // one that FAILED only has something to change
        printf("%-6s", "-");
    else
        verdict_print_result(last);
    printf("  %-16s", field_age(last, "issued_at", now).text);
    verdict_print_counts(last);
    putchar('\n');
}

static void history_print(json_t *history) {
    putchar('\n');
    if (json_object_size(history) == 0) {
        puts("No report yet; 'isolation witness' makes one.");
        return;
    }
    output_toned(TONE_FAINT, "%-13s%-8s%-16s%s", "LAST REPORT", "RESULT", "WHEN", "ROWS");
    putchar('\n');
    const char *kind;
    json_t *last;
    json_object_foreach(history, kind, last) {
        last_print(kind, last, time(NULL));
    }
}

static int status_run(const invocation *call, failure *why) {
    json_auto_t *status = NULL;
    int r = service_get(call, "/status", &status, why);
    if (r < 0)
        return r;
    if (option_given(call, &option_json)) {
        output_json(status);
        return EXIT_HOLDS;
    }
    host_print(status);
    guard_print(status);
    running_print(json_object_get(status, "running"));
    history_print(json_object_get(status, "last"));
    return EXIT_HOLDS;
}

const cli_command status_command = {
    .name = "status",
    .summary = "show the host and the last result of each kind",
    .description = "Shows what the service remembers: the host, what is running, and the last\n"
                   "result of each kind. It checks nothing, and exits 0 if the service answers;\n"
                   "'isolation witness' says whether the boundary holds now.",
    .options = OPTIONS(&option_json),
    .run = status_run,
};
