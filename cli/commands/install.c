// The commands that start the service, or take it away.

#include <stdio.h>

#include "cli/commands/apply.h"
#include "cli/commands/install_service.h"
#include "cli/fields.h"
#include "cli/report.h"
#include "cli/service.h"
#include "cli/table.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/install/purge.h"
#include "engine/platform/manager.h"

static const cli_option option_purge = {.name = "purge",
                                        .help = "also delete the agent's account, key and state"};
static const cli_option option_restart = {.name = "restart",
                                          .help = "restart the service, as after an upgrade"};

// Rows that no service has signed. Gives the exit status.
static int unsigned_print(const json_t *document) {
    return !document || table_print(document, false) < 0 ? -ENOMEM : verdict_status(document);
}

// The units must be there before the service that could write them is.
static int service_establish(const installation *self, failure *why) {
    int r = installation_run(INSTALLATION_ARGV(self, "--check"), NULL, why);
    rows *seen = r < 0 ? NULL : rows_new(false);
    if (!seen)
        return r < 0 ? r : -ENOMEM;
    if (self->managed)
        manager_units_take(&self->call.where, true, seen);
    bool changed = rows_count(seen, ROW_CHANGED) > 0, passed = rows_passed(seen);
    json_auto_t *document = rows_json(seen);
    rows_free(seen);
    if (report_is_for_people(&self->call) && (r = unsigned_print(document)) < 0)
        return r;
    if (passed)
        return installation_start(self, changed || option_given(&self->call, &option_restart), why);
    const json_t *first = json_array_get(json_object_get(document, "rows"), 0);
    return failure_set(why, -EIO, "cannot install %s: %s", field_text(first, "target"),
                       field_text(first, "detail"));
}

static int guard_install_run(const invocation *call, failure *why) {
    auto_installation installation self = {0};
    auto_report report applied = {0};
    int r = installation_find(call, &self, why);
    if (r < 0 || (r = service_establish(&self, why)) < 0 ||
        (r = apply_fetch(&self.call, STEP_BIT(STEP_GUARD_INSTALL), false, &applied, why)) < 0)
        return r;
    return report_print(call, &applied);
}

// Programs get one report: the first that fails, or else the last.
static int stage_print(const invocation *call, const report *made) {
    if (verdict_status(made->predicate) != EXIT_HOLDS)
        return report_print(call, made);
    return report_is_for_people(call) ? report_print_for_people(call, made->predicate) : 0;
}

static int guard_confirm(const invocation *call, failure *why) {
    auto_report report checked = {0};
    // It waits for the first full pass. If the guard is off, the check says so better.
    auto_buffer buffer answer = {0};
    (void)service_work(call, &(http_request){.method = "GET", .target = "/guard/wait?timeout=120"},
                       &answer, &(failure){0});
    int r = report_fetch(call, &(report_route){.method = "GET", .path = "/guard"}, &checked, why);
    return r < 0 ? r : stage_print(call, &checked);
}

static int host_bring_up(const installation *self, failure *why) {
    const invocation *call = &self->call;
    auto_report report applied = {0};
    int r = apply_fetch(call, STEPS_DEFAULT | STEP_BIT(STEP_GUARD_INSTALL), false, &applied, why);
    if (r < 0 || (r = stage_print(call, &applied)) != 0 || (r = guard_confirm(call, why)) != 0)
        return r;
    return report_fetch_and_print(call, &(report_route){.method = "GET", .path = "/witness"}, why);
}

static int bootstrap_run(const invocation *call, failure *why) {
    auto_installation installation self = {0};
    int r = installation_find(call, &self, why);
    if (r < 0 || (r = service_establish(&self, why)) < 0 || (r = host_bring_up(&self, why)) < 0 ||
        !report_is_for_people(call))
        return r;
    if (r != EXIT_HOLDS)
        puts("\nStopped here. Mend what failed, then run 'sudo isolation bootstrap' again.");
    else if (self.managed)
        printf("\nThe host is guarded, and %s keeps it so after a reboot.\n", manager_name);
    else
        printf("\nThe host is guarded. Without %s the service will not survive a reboot or a "
               "crash.\nThe refusals will, but new files then stay closed to the agent, and "
               "nothing is\nwatched, until you run 'sudo isolation bootstrap' again.\n",
               manager_name);
    return r;
}

// To spare a running service the stop. The removal itself looks again.
static int work_check(const installation *self, failure *why) {
    json_auto_t *answer = NULL;
    int r =
        service_work_json(&self->call, &(http_request){.method = "GET", .target = "/workspaces"},
                          &answer, &(failure){0});
    return r < 0 ? 0 : purge_check_work(json_object_get(answer, "workspaces"), why);
}

static int host_restore(const installation *self, bool purge, failure *why) {
    if (access(self->call.where.state, F_OK) < 0 && errno == ENOENT)
        return EXIT_HOLDS;
    auto_buffer buffer output = {0};
    int r = installation_run(INSTALLATION_ARGV(self, "--remove", purge ? "--purge" : NULL), &output,
                             why);
    json_auto_t *document = r < 0 ? NULL : json_from_text(output.data, output.size, 0, NULL);
    return r < 0 ? r : unsigned_print(document);
}

static int units_remove(void) {
    rows *seen = rows_new(false);
    if (!seen)
        return -ENOMEM;
    manager_units_remove(seen);
    json_auto_t *document = rows_json(seen);
    rows_free(seen);
    return unsigned_print(document);
}

static int uninstall_run(const invocation *call, failure *why) {
    auto_installation installation self = {0};
    bool purge = option_given(call, &option_purge);
    int r = installation_find(call, &self, why);
    bool was_up = r == 0 && installation_answers(&self);
    if (r < 0 || (was_up && purge && (r = work_check(&self, why)) < 0))
        return r;
    if ((r = installation_stop(&self, why)) == 0 && (r = host_restore(&self, purge, why)) == 0)
        r = units_remove();
    else if (was_up) // whatever still stands is to be guarded
        (void)installation_start(&self, false, &(failure){0});
    if (r == EXIT_DOES_NOT_HOLD)
        puts("Stopped here. Mend what failed, then run this again.");
    if (r != EXIT_HOLDS)
        return r;
    puts(purge ? "Isolation is uninstalled. The declaration is kept."
               : "Isolation is uninstalled. The declaration, the key, and the agent's account and\n"
                 "work are kept; --purge deletes all but the first.");
    return r;
}

const cli_command bootstrap_command = {
    .name = "bootstrap",
    .summary = "as root: set up the whole host and start the service",
    .description =
        "As root, after 'isolation init': installs and starts the service, applies every\n"
        "step, checks the guard and takes a witness. It stops at the first failure, and\n"
        "can be run again. Without systemd the service runs until the next reboot.\n"
        "--json and --envelope print one report: the one that failed, or the witness.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = bootstrap_run,
};

const cli_command uninstall_command = {
    .name = "uninstall",
    .summary = "as root: revert, then remove the service",
    .description =
        "As root, stops the service, takes the boundary away and removes the units. The\n"
        "service need not be running. --purge also closes the lanes and deletes the\n"
        "agent's account and home, the key and the state, unless work is unaccepted.",
    .options = OPTIONS(&option_purge),
    .run = uninstall_run,
};

const cli_command guard_install_command = {
    .name = "guard install",
    .summary = "as root: put the service under systemd",
    .description =
        "As root, installs, enables and starts the service, its socket, and the guard's\n"
        "hourly and at-login passes. It takes the place of a service started by hand.",
    .options = OPTIONS(&option_restart, REPORT_OPTIONS),
    .run = guard_install_run,
};
