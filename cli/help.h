#pragma once
// Help, written from the commands' own definitions.

#include <stdio.h>

#include "cli/command.h"

// Lists the commands of one family, or with NULL all of them.
void help_list(FILE *stream, const char *family);
void help_describe(const cli_command *command);
