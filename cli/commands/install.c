#include <errno.h>

#include "cli/command.h"

static int unbuilt_run(const invocation *call, failure *why) {
    (void)call;
    return failure_set(why, -ENOSYS, "this is not built yet");
}

const cli_command bootstrap_command = {.name = "bootstrap",
                                       .summary = "not built yet",
                                       .description = "Not built yet.",
                                       .run = unbuilt_run};

const cli_command uninstall_command = {.name = "uninstall",
                                       .summary = "not built yet",
                                       .description = "Not built yet.",
                                       .run = unbuilt_run};

const cli_command guard_install_command = {.name = "guard install",
                                           .summary = "not built yet",
                                           .description = "Not built yet.",
                                           .run = unbuilt_run};

const cli_command key_rotate_command = {.name = "key rotate",
                                        .summary = "not built yet",
                                        .description = "Not built yet.",
                                        .run = unbuilt_run};
