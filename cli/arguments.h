#pragma once
// From argv to an invocation.

#include "cli/command.h"

extern const cli_option option_help, option_version;
// Those that every command takes, before or after its name. NULL-terminated.
extern const cli_option *const common_options[];

// With --help or --version, or with no words at all, the command and its operands may be missing.
// `call` is to be cleared after a failure too, and then names the command if that was known.
int arguments_parse(int argc, char **argv, invocation *call, failure *why);
void invocation_clear(invocation *call);
