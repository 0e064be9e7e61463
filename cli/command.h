#pragma once
// What a command is. To add one, define a `cli_command` in its family's file and list it in
// commands.c; parsing, help and error reporting follow from the definition.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "engine/base/failure.h"
#include "engine/base/list.h"
#include "engine/locations.h"

enum {
    EXIT_HOLDS = 0,
    EXIT_DOES_NOT_HOLD = 1,
    EXIT_TROUBLE = 2, // a wrong call, a bad declaration or no service
    EXIT_UNTRUSTED = 3,
};

typedef struct {
    const char *name;  // without the dashes
    const char *value; // its placeholder in the help, or NULL for a flag
    const char *help;
    bool repeats; // otherwise a second value is refused
} cli_option;

#define OPTIONS(...) ((const cli_option *const[]){__VA_ARGS__, NULL})

typedef struct invocation invocation;

typedef struct {
    const char *name;                 // one word, or two as in "key show"
    const char *summary;              // one line for the list of commands
    const char *description;          // lines of at most 80 columns
    const cli_option *const *options; // OPTIONS(...), or NULL
    const char *operands;             // for the usage line, such as "ROOT..."
    size_t operands_least, operands_most;
    bool takes_program; // it ends in `-- CMD...`
    int trouble_status; // replaces EXIT_TROUBLE unless 0
    // Gives the exit status, or a negative errno. `why` is then shown, or if empty the errno.
    int (*run)(const invocation *call, failure *why);
} cli_command;

struct invocation {
    const cli_command *command; // NULL until the words name one
    const char *family;         // the first of two words, when the second is missing
    locations where;
    strings operands;
    char **program; // what follows `--`, NULL-terminated
    struct given_option *given;
    size_t given_count, given_capacity;
};

bool option_given(const invocation *call, const cli_option *option);
// NULL if it was not given.
const char *option_value(const invocation *call, const cli_option *option);
// Appends each value of an option that repeats. 0 or -ENOMEM.
int option_values(const invocation *call, const cli_option *option, strings *out);
// A time such as 90, 90s, 5m, 2h or 1d. `out` stays as it is if the option was not given.
int option_seconds(const invocation *call, const cli_option *option, time_t *out, failure *why);
