#include "cli/help.h"

#include "cli/arguments.h"
#include "cli/commands.h"
#include "engine/base/cleanup.h"

enum {
    LABEL_WIDTH = 18
};

static void options_list(FILE *stream, const char *title, const cli_option *const *options) {
    (void)fprintf(stream, "\n%s:\n", title);
    for (; *options; options++) {
        const cli_option *option = *options;
        char label[64];
        (void)snprintf(label, sizeof label, "--%s %s", option->name,
                       option->value ? option->value : "");
        (void)fprintf(stream, "  %-*s %s%s\n", LABEL_WIDTH, label, option->help,
                      option->repeats ? "; may repeat" : "");
    }
}

void help_list(FILE *stream, const char *family) {
    const char *word = family ? family : "", *space = family ? " " : "";
    (void)fprintf(stream, "Usage: isolation %s%sCOMMAND [OPTION]...\n", word, space);
    if (!family)
        (void)fputs("\nThe host boundary between you and a coding agent that is a separate user.\n",
                    stream);
    (void)fputs("\nCommands:\n", stream);
    for (const cli_command *const *at = commands; *at; at++) {
        if (!family || command_in_family(*at, family))
            (void)fprintf(stream, "  %-*s %s\n", LABEL_WIDTH, (*at)->name, (*at)->summary);
    }
    options_list(stream, "Options of every command", common_options);
    if (!family)
        (void)fputs("\nExit status:\n"
                    "  0  it holds\n"
                    "  1  it does not hold, or there is something to change\n"
                    "  2  a wrong call, a bad declaration or no service\n"
                    "  3  a report with a bad signature, kind, nonce or age\n"
                    "\nSet NO_COLOR to turn colours off.\n",
                    stream);
}

void help_describe(const cli_command *command) {
    printf("Usage: isolation %s [OPTION]...%s%s%s\n\n%s\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->takes_program ? " -- CMD..." : "", command->description);
    if (command->options)
        options_list(stdout, "Options", command->options);
    options_list(stdout, "Options of every command", common_options);
}

static int help_run(const invocation *call, failure *why) {
    const char *first = call->operands.count > 0 ? call->operands.items[0] : NULL;
    const char *second = call->operands.count > 1 ? call->operands.items[1] : NULL;
    const cli_command *command = first ? commands_find(first, second) : NULL;
    if (command)
        help_describe(command);
    else if (!first || (!second && commands_have_family(first)))
        help_list(stdout, first);
    else
        return failure_set(why, -EINVAL, "unknown command '%s%s%s'; see 'isolation --help'", first,
                           second ? " " : "", second ? second : "");
    return EXIT_HOLDS;
}

const cli_command help_command = {
    .name = "help",
    .summary = "describe a command",
    .description = "Describes a command, or lists them all.",
    .operands = "[COMMAND]",
    .operands_most = 2,
    .run = help_run,
};
