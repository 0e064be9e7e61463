#include <stdio.h>

#include "cli/fields.h"
#include "cli/report.h"
#include "cli/service.h"

#define LATEST "50"

static const cli_option option_every = {.name = "all",
                                        .help = "every event that is kept, not the latest " LATEST};

static void event_print(const json_t *event) {
    bool grave = field_is(event, "type", "intrusion") || field_is(event, "type", "root-missing") ||
                 field_is(event, "result", "FAILED");
    output_text(field_text(event, "time"));
    output_toned(grave                                 ? TONE_BAD
                 : field_is(event, "type", "exposure") ? TONE_CAUTION
                                                       : TONE_PLAIN,
                 "  %-16s", field_text(event, "type"));
    output_text(field_text(event, "path"));
    output_text(field_text(event, "result"));
    if (json_object_get(event, "changed"))
        printf(", %zu changed", field_count(event, "changed"));
    if (json_object_get(event, "duration_ms"))
        printf(", for %zu ms", field_count(event, "duration_ms"));
    if (json_object_get(event, "detail"))
        printf(": ");
    output_text(field_text(event, "detail"));
    putchar('\n');
}

static int log_run(const invocation *call, failure *why) {
    bool as_json = option_given(call, &option_json);
    json_auto_t *log = NULL;
    int r = service_get(
        call, as_json || option_given(call, &option_every) ? "/log" : "/log?limit=" LATEST, &log,
        why);
    if (r < 0)
        return r;
    if (as_json) {
        output_json(log);
        return EXIT_HOLDS;
    }
    size_t index;
    const json_t *event, *events = json_object_get(log, "events");
    json_array_foreach(events, index, event) {
        event_print(event);
    }
    if (json_array_size(events) == 0)
        puts("Nothing has happened yet.");
    size_t lost = field_count(json_object_get(log, "head"), "lost");
    if (lost > 0)
        printf("%zu event%s could not be stored; see the service's own log.\n", lost,
               plural_s(lost));
    return EXIT_HOLDS;
}

const cli_command log_command = {
    .name = "log",
    .summary = "show exposures, intrusions, applies and reverts",
    .description =
        "Shows the guard's events, oldest first. --json gives all that are kept, with the\n"
        "hashes that chain them.",
    .options = OPTIONS(&option_every, &option_json),
    .run = log_run,
};
