// The commands that change the host, and `plan`, which is `apply` with the changing turned off.

#include <stdio.h>

#include "cli/commands/apply.h"
#include "cli/report.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/rows.h"

static const cli_option option_step = {
    .name = "step", .value = "NAME", .help = "only this step", .repeats = true};

static int step_refuse(const char *name, failure *why) {
    auto_buffer buffer known = {0};
    for (step_id step = 0, parsed; step < STEP_COUNT; step++) {
        if (step_parse(step_name(step), &parsed) &&
            buffer_printf(&known, "%s%s", known.size ? ", " : "", step_name(step)) < 0)
            return -ENOMEM;
    }
    return failure_set(why, -EINVAL, "unknown step '%s'; the steps are %s", name, known.data);
}

static int steps_chosen(const invocation *call, step_set *out, failure *why) {
    auto_strings strings names = {0};
    if (option_values(call, &option_step, &names) < 0)
        return -ENOMEM;
    strings_foreach(name, &names) {
        step_id step;
        if (!step_parse(name, &step))
            return step_refuse(name, why);
        *out |= STEP_BIT(step);
    }
    return 0;
}

static char *apply_body(step_set steps, bool dry_run) {
    json_auto_t *names = json_array();
    for (step_id step = 0; step < STEP_COUNT; step++) {
        if ((steps & STEP_BIT(step)) &&
            json_array_append_new(names, json_string(step_name(step))) < 0)
            return NULL;
    }
    json_auto_t *body = json_pack("{sb sO*}", "dry_run", dry_run, "steps", steps ? names : NULL);
    return json_to_text(body, JSON_COMPACT);
}

int apply_fetch(const invocation *call, step_set steps, bool dry_run, report *out, failure *why) {
    auto_free char *body = apply_body(steps, dry_run);
    if (!body)
        return -ENOMEM;
    report_route route = {.method = "POST", .path = "/apply", .body = body};
    return report_fetch(call, &route, out, why);
}

static int chosen_steps_run(const invocation *call, bool dry_run, failure *why) {
    step_set steps = 0;
    auto_report report applied = {0};
    int r = steps_chosen(call, &steps, why);
    if (r == 0)
        r = apply_fetch(call, steps, dry_run, &applied, why);
    return r < 0 ? r : report_print(call, &applied);
}

static int plan_run(const invocation *call, failure *why) {
    return chosen_steps_run(call, true, why);
}

static int apply_run(const invocation *call, failure *why) {
    return chosen_steps_run(call, false, why);
}

static int boundary_run(const invocation *call, failure *why) {
    auto_report report applied = {0};
    int r = apply_fetch(call, STEPS_BOUNDARY, false, &applied, why);
    if (r < 0)
        return r;
    if (verdict_status(applied.predicate) != EXIT_HOLDS)
        return report_print(call, &applied);
    if (report_is_for_people(call)) {
        r = report_print_for_people(call, applied.predicate);
        if (r < 0)
            return r;
        putchar('\n');
    }
    return report_fetch_and_print(call, &(report_route){.method = "GET", .path = "/witness"}, why);
}

static int revert_run(const invocation *call, failure *why) {
    return report_fetch_and_print(call, &(report_route){.method = "POST", .path = "/revert"}, why);
}

const cli_command plan_command = {
    .name = "plan",
    .summary = "show what apply would change",
    .description = "Reads the declaration again and shows what 'isolation apply' would change.\n"
                   "It changes nothing. Exits 1 if there is something to change or to fix.",
    .options = OPTIONS(&option_step, REPORT_OPTIONS),
    .run = plan_run,
};

const cli_command apply_command = {
    .name = "apply",
    .summary = "bring the host in line with the declaration",
    .description = "Reads the declaration again and applies each row that is not ok. A second\n"
                   "apply changes nothing. Exits 1 if a row still fails.",
    .options = OPTIONS(&option_step, REPORT_OPTIONS),
    .run = apply_run,
};

const cli_command boundary_command = {
    .name = "boundary",
    .summary = "apply the agent boundary, then witness it",
    .description =
        "Applies the steps of the agent boundary alone, then exits 1 unless the witness\n"
        "holds. --json and --envelope print one report: the witness, or the apply if\n"
        "that failed.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = boundary_run,
};

const cli_command revert_command = {
    .name = "revert",
    .summary = "take the boundary away again",
    .description = "Takes the boundary away again. The agent's account and its work are kept.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = revert_run,
};
