#include "cli/commands/workspace.h"

#include <sys/stat.h>

#include "cli/output.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

// Each option but --json is a key of the request's body.
static const cli_option option_new_name = {"name", "N", "the lane's name (default: agent)", false};
static const cli_option option_name = {"name", "N", "which lane, if there are several", false};
static const cli_option option_from = {"from", "REV", "the commit or branch to start from", false};
static const cli_option option_onto = {"from", "REV", "follow this branch from now on", false};
static const cli_option option_shared = {.name = "shared",
                                         .help = "a jj workspace of your own store; less safe"};
static const cli_option option_summary = {.name = "summary",
                                          .help = "list commits and files, without the patch"};
static const cli_option option_text = {.name = "text", .help = "show binary files as text too"};
static const cli_option option_message = {"message", "TEXT", "the commit's message (default: WIP)",
                                          false};
static const cli_option option_expect = {"expect", "COMMIT",
                                         "refuse any but this commit, given in full", false};
static const cli_option option_discard = {.name = "discard", .help = "even if that loses work"};

static int program_add(json_t *body, const char *name) {
    const char *inherited = getenv("PATH");
    auto_free char *path = strdup(inherited ? inherited : "");
    if (!path)
        return -ENOMEM;
    for (char *rest = path, *directory; (directory = strsep(&rest, ":"));) {
        auto_free char *program = path_join(directory, name);
        struct stat info;
        if (!program)
            return -ENOMEM;
        if (directory[0] == '/' && stat(program, &info) == 0 && S_ISREG(info.st_mode) &&
            access(program, X_OK) == 0)
            return json_object_set_new(body, name, text_json(program)) < 0 ? -ENOMEM : 0;
    }
    return 0;
}

int workspace_programs_add(json_t *body) {
    int r = program_add(body, "git");
    return r < 0 ? r : program_add(body, "jj");
}

// A repository that is gone can still be named, to close its lanes.
static char *repository_path(const invocation *call) {
    const char *given = call->operands.count ? call->operands.items[0] : ".";
    char *path = realpath(given, NULL);
    if (path)
        return path;
    auto_free char *here = given[0] == '/' ? strdup("") : getcwd(NULL, 0);
    path = here ? text_format("%s%s%s", here, here[0] ? "/" : "", given) : NULL;
    for (size_t size = path ? strlen(path) : 0; size > 1 && path[size - 1] == '/';)
        path[--size] = '\0';
    return path;
}

static int body_build(const invocation *call, char **out, failure *why) {
    auto_free char *repository = repository_path(call);
    if (!repository)
        return failure_set(why, last_error(), "cannot find the current directory: %s",
                           strerror(errno));
    json_auto_t *body = json_pack("{so}", "repository", text_json(repository));
    if (!body || workspace_programs_add(body) < 0)
        return -ENOMEM;
    for (const cli_option *const *at = call->command->options, *option; (option = *at); at++) {
        if (option != &option_json && option_given(call, option) &&
            json_object_set_new(body, option->name,
                                option->value ? text_json(option_value(call, option))
                                              : json_true()) < 0)
            return -ENOMEM;
    }
    return (*out = json_to_text(body, JSON_COMPACT)) ? 0 : -ENOMEM;
}

static int answer_show(const invocation *call, const http_request *request,
                       workspace_printer *print, failure *why) {
    json_auto_t *answer = NULL;
    int r = service_work_json(call, request, &answer, why);
    if (r < 0)
        return r;
    if (option_given(call, &option_json))
        output_json(answer);
    else
        print(answer);
    return json_is_false(json_object_get(answer, "synced")) ? EXIT_DOES_NOT_HOLD : EXIT_HOLDS;
}

static int order_send(const invocation *call, const char *target, workspace_printer *print,
                      failure *why) {
    auto_free char *body = NULL;
    int r = body_build(call, &body, why);
    return r < 0 ? r : answer_show(call, &(http_request){"POST", target, body}, print, why);
}

static int open_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces", workspace_open_print, why);
}

static int list_run(const invocation *call, failure *why) {
    return answer_show(call, &(http_request){"GET", "/workspaces", NULL}, workspace_list_print,
                       why);
}

static int diff_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces/diff", workspace_diff_print, why);
}

static int sync_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces/sync", workspace_sync_print, why);
}

static int park_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces/park", workspace_park_print, why);
}

static int accept_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces/accept", workspace_accept_print, why);
}

static int close_run(const invocation *call, failure *why) {
    return order_send(call, "/workspaces/close", workspace_close_print, why);
}

const cli_command workspace_open_command = {
    .name = "workspace open",
    .summary = "open a lane of a repository for the agent to work in",
    .description = "Gives the agent a checkout of its own, outside your trees, that borrows the\n"
                   "repository's objects. REPO is any directory in it, by default the current one.",
    .options = OPTIONS(&option_new_name, &option_from, &option_shared, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = open_run,
};

const cli_command workspace_list_command = {
    .name = "workspace list",
    .summary = "show each lane and whether its work is accepted",
    .description = "Shows the lanes of all repositories. A lane is clean, unsaved, unaccepted,\n"
                   "accepted or broken.",
    .options = OPTIONS(&option_json),
    .run = list_run,
};

const cli_command workspace_diff_command = {
    .name = "workspace diff",
    .summary = "review a lane's commits",
    .description = "Shows what merging the lane would bring, and names the control files that it\n"
                   "changes. Nothing that the agent configured is run.",
    .options = OPTIONS(&option_name, &option_summary, &option_text, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = diff_run,
};

const cli_command workspace_sync_command = {
    .name = "workspace sync",
    .summary = "bring your new commits into a lane",
    .description =
        "Gives the lane your branches and tags, and rebases its work onto the branch that\n"
        "it was opened from. Exits 1 if the work could not be moved.",
    .options = OPTIONS(&option_name, &option_onto, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = sync_run,
};

const cli_command workspace_park_command = {
    .name = "workspace park",
    .summary = "save a lane's unfinished work as a WIP commit",
    .description = "Commits all changes in the lane, untracked files included, on its own branch.",
    .options = OPTIONS(&option_name, &option_message, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = park_run,
};

const cli_command workspace_accept_command = {
    .name = "workspace accept",
    .summary = "fetch a lane's work into your repository",
    .description = "Checks the lane's commits and stores them as refs/isolation/N. It changes no\n"
                   "branch and no file of yours, and prints the command that merges them.",
    .options = OPTIONS(&option_name, &option_expect, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = accept_run,
};

const cli_command workspace_close_command = {
    .name = "workspace close",
    .summary = "remove a lane",
    .description = "Deletes the lane, its ignored files included. It refuses one that holds work\n"
                   "which you have not accepted.",
    .options = OPTIONS(&option_name, &option_discard, &option_json),
    .operands = "[REPO]",
    .operands_most = 1,
    .run = close_run,
};
