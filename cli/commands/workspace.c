#include <errno.h>

#include "cli/command.h"

static int unbuilt_run(const invocation *call, failure *why) {
    (void)call;
    return failure_set(why, -ENOSYS, "this is not built yet");
}

const cli_command workspace_open_command = {.name = "workspace open",
                                            .summary = "not built yet",
                                            .description = "Not built yet.",
                                            .run = unbuilt_run};

const cli_command workspace_list_command = {.name = "workspace list",
                                            .summary = "not built yet",
                                            .description = "Not built yet.",
                                            .run = unbuilt_run};

const cli_command workspace_diff_command = {.name = "workspace diff",
                                            .summary = "not built yet",
                                            .description = "Not built yet.",
                                            .run = unbuilt_run};

const cli_command workspace_sync_command = {.name = "workspace sync",
                                            .summary = "not built yet",
                                            .description = "Not built yet.",
                                            .run = unbuilt_run};

const cli_command workspace_park_command = {.name = "workspace park",
                                            .summary = "not built yet",
                                            .description = "Not built yet.",
                                            .run = unbuilt_run};

const cli_command workspace_accept_command = {.name = "workspace accept",
                                              .summary = "not built yet",
                                              .description = "Not built yet.",
                                              .run = unbuilt_run};

const cli_command workspace_close_command = {.name = "workspace close",
                                             .summary = "not built yet",
                                             .description = "Not built yet.",
                                             .run = unbuilt_run};
