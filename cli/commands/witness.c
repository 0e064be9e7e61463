// The commands that prove the boundary.

#include "cli/report.h"

static const cli_option option_full = {.name = "full", .help = "read every file's content again"};

static int witness_run(const invocation *call, failure *why) {
    report_route route = {.method = "GET",
                          .path = "/witness",
                          .query = option_given(call, &option_full) ? "full=true" : NULL};
    return report_fetch_and_print(call, &route, why);
}

static int attempt_run(const invocation *call, failure *why) {
    return report_fetch_and_print(call, &(report_route){.method = "POST", .path = "/attempt"}, why);
}

const cli_command witness_command = {
    .name = "witness",
    .summary = "check that the boundary holds",
    .description =
        "Walks the roots and asks the kernel what the agent may do. It changes nothing.\n"
        "Exits 1 unless the boundary holds.",
    .options = OPTIONS(&option_full, REPORT_OPTIONS),
    .run = witness_run,
};

const cli_command attempt_command = {
    .name = "attempt",
    .summary = "really try, as the agent, what must be refused",
    .description = "Really tries, as the agent, to write each control target and to read each\n"
                   "secret, in ways that leave no trace. Exits 1 unless all of it was refused.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = attempt_run,
};
