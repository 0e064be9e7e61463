#include "cli/arguments.h"

#include <getopt.h>

#include "cli/commands.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    OPTIONS_MOST = 32,
    CODE_OPERAND = 1, // getopt's, when it keeps the arguments in order
    CODE_FIRST_OPTION = 256,
};

struct given_option {
    const cli_option *option;
    const char *value;
};

static const cli_option option_socket = {
    .name = "socket", .value = "PATH", .help = "the service (" DEFAULT_SOCKET ")"};
static const cli_option option_config = {
    .name = "config", .value = "FILE", .help = "the declaration (" DEFAULT_CONFIG ")"};
static const cli_option option_state = {
    .name = "state", .value = "DIR", .help = "the private key and state (" DEFAULT_STATE ")"};
const cli_option option_help = {.name = "help", .help = "show this help"};
const cli_option option_version = {.name = "version", .help = "show the version"};

const cli_option *const common_options[] = {&option_socket, &option_config,  &option_state,
                                            &option_help,   &option_version, NULL};

static const struct given_option *option_find(const invocation *call, const cli_option *option) {
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == option)
            return &call->given[i];
    }
    return NULL;
}

bool option_given(const invocation *call, const cli_option *option) {
    return option_find(call, option) != NULL;
}

const char *option_value(const invocation *call, const cli_option *option) {
    const struct given_option *given = option_find(call, option);
    return given ? given->value : NULL;
}

int option_values(const invocation *call, const cli_option *option, strings *out) {
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == option && strings_add(out, call->given[i].value) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int option_record(invocation *call, const cli_option *option, const char *value,
                         failure *why) {
    if (value && value[0] == '\0')
        return failure_set(why, -EINVAL, "--%s is empty", option->name);
    const char *earlier = option_value(call, option);
    if (earlier && value && !option->repeats && !text_equal(earlier, value))
        return failure_set(why, -EINVAL, "--%s is given twice", option->name);
    int r = array_reserve(&call->given, &call->given_capacity, call->given_count + 1,
                          sizeof *call->given);
    if (r == 0)
        call->given[call->given_count++] = (struct given_option){option, value};
    return r;
}

typedef struct {
    const cli_option *known[OPTIONS_MOST];
    struct option table[OPTIONS_MOST + 1];
    int count;
} option_set;

static void option_set_add(option_set *self, const cli_option *const *options) {
    for (; options && *options && self->count < OPTIONS_MOST; options++, self->count++) {
        self->known[self->count] = *options;
        self->table[self->count] = (struct option){
            .name = (*options)->name,
            .has_arg = (*options)->value ? required_argument : no_argument,
            .val = CODE_FIRST_OPTION + self->count,
        };
    }
}

static int option_refuse(const option_set *set, const invocation *call, const char *typed,
                         failure *why) {
    if (optopt >= CODE_FIRST_OPTION) {
        const cli_option *option = set->known[optopt - CODE_FIRST_OPTION];
        return failure_set(why, -EINVAL, "--%s %s", option->name,
                           option->value ? "needs a value" : "takes no value");
    }
    return failure_set(why, -EINVAL, "unknown option '%s'%s", typed,
                       call->command ? "" : " (a command's own options follow its name)");
}

// Whether the next word that is no option belongs to the command's operands.
static bool operand_wanted(const invocation *call) {
    const cli_command *command = call->command;
    return command && (!command->takes_program || call->operands.count < command->operands_most);
}

// Reads what follows words[0]. It stops after `--`, or at a word that is a command's name or
// starts a program, and leaves `*words` there.
static int options_read(char ***words, char **end, invocation *call, failure *why) {
    option_set set = {0};
    option_set_add(&set, common_options);
    option_set_add(&set, call->command ? call->command->options : NULL);
    char **argv = *words;
    opterr = 0;
    optind = 0; // starts afresh
    for (int r = 0, at = 1;; at = optind) {
        int code = getopt_long((int)(end - argv), argv, "-:h", set.table, NULL);
        if (code == -1 || (code == CODE_OPERAND && !operand_wanted(call))) {
            *words = argv + (code == -1 ? optind : at);
            return 0;
        }
        if (code == CODE_OPERAND)
            r = strings_add(&call->operands, optarg);
        else if (code == 'h')
            r = option_record(call, &option_help, NULL, why);
        else if (code >= CODE_FIRST_OPTION)
            r = option_record(call, set.known[code - CODE_FIRST_OPTION], optarg, why);
        else
            r = option_refuse(&set, call, argv[at], why);
        if (r < 0)
            return r;
    }
}

// Reads up to the last word of the command's name, and leaves `*words` there.
static int name_read(char ***words, char **end, invocation *call, failure *why) {
    int r = options_read(words, end, call, why);
    if (r < 0 || *words >= end)
        return r;
    const char *first = **words;
    call->command = commands_find(first, NULL);
    if (call->command)
        return 0;
    if (!commands_have_family(first))
        return failure_set(why, -EINVAL, "unknown command '%s'", first);
    call->family = first;
    r = options_read(words, end, call, why);
    if (r < 0 || *words >= end)
        return r;
    call->command = commands_find(first, **words);
    return call->command ? 0 : failure_set(why, -EINVAL, "unknown command '%s %s'", first, **words);
}

static int rest_read(char **words, char **end, invocation *call, failure *why) {
    int r = options_read(&words, end, call, why);
    if (call->command->takes_program) {
        call->program = words;
        return r;
    }
    for (; r == 0 && words < end; words++)
        r = strings_add(&call->operands, *words);
    return r;
}

static int operands_check(const invocation *call, failure *why) {
    const cli_command *command = call->command;
    if (call->operands.count < command->operands_least)
        return failure_set(why, -EINVAL, "%s needs %s", command->name, command->operands);
    if (call->operands.count > command->operands_most)
        return failure_set(why, -EINVAL, "unexpected argument '%s'",
                           call->operands.items[command->operands_most]);
    if (command->takes_program && !call->program[0])
        return failure_set(why, -EINVAL, "%s needs a command after --", command->name);
    return 0;
}

static const char *option_value_or(const invocation *call, const cli_option *option,
                                   const char *otherwise) {
    const char *value = option_value(call, option);
    return value ? value : otherwise;
}

int arguments_parse(int argc, char **argv, invocation *call, failure *why) {
    char **words = argv, **end = argv + argc;
    int r = argc > 0 ? name_read(&words, end, call, why) : 0;
    if (r == 0 && call->command)
        r = rest_read(words, end, call, why);
    if (r < 0)
        return r;
    call->where = (locations){
        .config = option_value_or(call, &option_config, DEFAULT_CONFIG),
        .state = option_value_or(call, &option_state, DEFAULT_STATE),
        .socket = option_value_or(call, &option_socket, DEFAULT_SOCKET),
    };
    bool only_asks = option_given(call, &option_help) || option_given(call, &option_version);
    return call->command && !only_asks ? operands_check(call, why) : 0;
}

void invocation_clear(invocation *call) {
    strings_clear(&call->operands);
    free(call->given);
    *call = (invocation){0};
}

int option_seconds(const invocation *call, const cli_option *option, time_t *out, failure *why) {
    static const char units[] = "smhd";
    static const time_t seconds[] = {1, 60, 3600, 86400};
    const char *text = option_value(call, option);
    if (!text)
        return 0;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, text[digits]) : units;
    if (digits == 0 || digits > 9 || !unit || (text[digits] && text[digits + 1]))
        return failure_set(why, -EINVAL,
                           "--%s takes seconds, or a number and one of s, m, h and d, not '%s'",
                           option->name, text);
    *out = strtol(text, NULL, 10) * seconds[unit - units];
    return 0;
}
