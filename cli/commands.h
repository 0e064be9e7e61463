#pragma once
// The table of commands.

#include "cli/command.h"

// In the order of the help, NULL-terminated.
extern const cli_command *const commands[];

// The command named by one word (`second` is NULL) or by two, or NULL.
const cli_command *commands_find(const char *first, const char *second);
// Whether `word` starts two-word commands.
bool commands_have_family(const char *word);
// The second word of the command's name if its first is `family`, or NULL.
const char *command_in_family(const cli_command *self, const char *family);
