#include <stdio.h>
#include <string.h>

#include "cli/fields.h"
#include "cli/report.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"

static const cli_option option_timeout = {
    .name = "timeout", .value = "TIME", .help = "give up after this long (2m)"};

static int guard_run_run(const invocation *call, failure *why) {
    return report_fetch_and_print(call, &(report_route){.method = "POST", .path = "/guard"}, why);
}

static int guard_check_run(const invocation *call, failure *why) {
    return report_fetch_and_print(call, &(report_route){.method = "GET", .path = "/guard"}, why);
}

static int wait_target(const invocation *call, buffer *target, failure *why) {
    time_t seconds = 120;
    int r = option_seconds(call, &option_timeout, &seconds, why);
    if (r < 0 || (r = buffer_printf(target, "/guard/wait?timeout=%lld", (long long)seconds)) < 0 ||
        call->operands.count == 0)
        return r;
    auto_free char *path = realpath(call->operands.items[0], NULL);
    if (!path)
        return failure_set(why, last_error(), "cannot find %s: %s", call->operands.items[0],
                           strerror(errno));
    return http_argument_add(target, "path", path);
}

static int guard_wait_run(const invocation *call, failure *why) {
    auto_buffer buffer target = {0};
    json_auto_t *answer = NULL;
    int r = wait_target(call, &target, why);
    if (r < 0 ||
        (r = service_work_json(call, &(http_request){.method = "GET", .target = target.data},
                               &answer, why)) < 0)
        return r;
    size_t pending = field_count(answer, "pending");
    if (option_given(call, &option_json))
        output_json(answer);
    else if (pending > 0)
        printf("%zu path%s still pending. Is git, jj or tar at work there?\n", pending,
               pending == 1 ? " is" : "s are");
    return pending > 0 ? EXIT_DOES_NOT_HOLD : EXIT_HOLDS;
}

const cli_command guard_run_command = {
    .name = "guard run",
    .summary = "run one full pass of the guard now",
    .description =
        "Closes what is exposed, and opens what is new wherever no git or jj command is\n"
        "at work. Exits 1 on an intrusion, which it leaves as it is.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = guard_run_run,
};

const cli_command guard_check_command = {
    .name = "guard check",
    .summary = "check that every root and store is watched",
    .description = "Asks the kernel whether the guard hears of changes in every directory that it\n"
                   "must. It changes nothing. Exits 1 if not, naming each root and store.",
    .options = OPTIONS(REPORT_OPTIONS),
    .run = guard_check_run,
};

const cli_command guard_wait_command = {
    .name = "guard wait",
    .summary = "wait until nothing is pending",
    .description = "Returns once the guard has looked at all that has changed so far, in PATH or\n"
                   "anywhere. Exits 1 if the time runs out first.",
    .options = OPTIONS(&option_timeout, &option_json),
    .operands = "[PATH]",
    .operands_most = 1,
    .run = guard_wait_run,
};
