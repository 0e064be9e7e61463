#include <stdio.h>
#include <string.h>

#include "cli/fields.h"
#include "cli/output.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"

static void right_print(const json_t *explanation, const char *name) {
    const json_t *right = json_object_get(explanation, name);
    bool allowed = json_is_true(json_object_get(right, "allowed"));
    output_toned(TONE_FAINT, "%-8s", name);
    output_toned(allowed ? TONE_CAUTION : TONE_GOOD, "%s", allowed ? "allowed" : "refused");
    if (!field_is(right, "decided_by", field_text(explanation, "path"))) {
        printf(" by ");
        output_text(field_text(right, "decided_by"));
    }
    putchar('\n');
}

static void line_print(const json_t *explanation, const char *key) {
    output_toned(TONE_FAINT, "%-8s", key);
    output_text(field_text(explanation, key));
    putchar('\n');
}

static void explanation_print(const json_t *explanation) {
    line_print(explanation, "path");
    right_print(explanation, "read");
    right_print(explanation, "write");
    right_print(explanation, "delete");
    if (!field_is(explanation, "at", field_text(explanation, "path")))
        line_print(explanation, "at");
    line_print(explanation, "entry");
    line_print(explanation, "reason");
    line_print(explanation, "change");
    if (!json_is_true(json_object_get(explanation, "applied")))
        puts("\nThe boundary is not applied, so the reason says only what 'isolation apply' will "
             "do.");
}

static int explain_run(const invocation *call, failure *why) {
    auto_free char *path = realpath(call->operands.items[0], NULL);
    if (!path)
        return failure_set(why, last_error(), "cannot find %s: %s", call->operands.items[0],
                           strerror(errno));
    auto_buffer buffer target = {0};
    json_auto_t *explanation = NULL;
    int r = buffer_printf(&target, "/explain?");
    if (r < 0 || (r = http_argument_add(&target, "path", path)) < 0 ||
        (r = service_work_json(call, &(http_request){.method = "GET", .target = target.data},
                               &explanation, why)) < 0)
        return r;
    if (option_given(call, &option_json))
        output_json(explanation);
    else
        explanation_print(explanation);
    return EXIT_HOLDS;
}

const cli_command explain_command = {
    .name = "explain",
    .summary = "say what the agent may do to a path, and why",
    .description =
        "Asks the kernel whether the agent can read, write or delete PATH, and says which\n"
        "entry and which rule decide, and how to change that.",
    .options = OPTIONS(&option_json),
    .operands = "PATH",
    .operands_least = 1,
    .operands_most = 1,
    .run = explain_run,
};
