#include <errno.h>

#include "cli/command.h"

static int unbuilt_run(const invocation *call, failure *why) {
    (void)call;
    return failure_set(why, -ENOSYS, "this is not built yet");
}

const cli_command dashboard_command = {.name = "dashboard",
                                       .summary = "not built yet",
                                       .description = "Not built yet.",
                                       .run = unbuilt_run};
