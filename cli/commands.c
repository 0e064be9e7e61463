#include "cli/commands.h"

#include "engine/base/text.h"

#define COMMANDS(X)             \
    X(init_command)             \
    X(plan_command)             \
    X(apply_command)            \
    X(boundary_command)         \
    X(bootstrap_command)        \
    X(revert_command)           \
    X(uninstall_command)        \
    X(witness_command)          \
    X(attempt_command)          \
    X(guard_run_command)        \
    X(guard_check_command)      \
    X(guard_install_command)    \
    X(guard_wait_command)       \
    X(status_command)           \
    X(log_command)              \
    X(explain_command)          \
    X(dashboard_command)        \
    X(verify_command)           \
    X(scan_command)             \
    X(workspace_open_command)   \
    X(workspace_list_command)   \
    X(workspace_diff_command)   \
    X(workspace_sync_command)   \
    X(workspace_park_command)   \
    X(workspace_accept_command) \
    X(workspace_close_command)  \
    X(run_command)              \
    X(key_show_command)         \
    X(key_rotate_command)       \
    X(help_command)

#define DECLARE(name) extern const cli_command name;
COMMANDS(DECLARE)

#define ADDRESS(name) &(name),
const cli_command *const commands[] = {COMMANDS(ADDRESS) NULL};

const char *command_in_family(const cli_command *self, const char *family) {
    const char *rest = text_after(self->name, family);
    return rest && rest[0] == ' ' ? rest + 1 : NULL;
}

const cli_command *commands_find(const char *first, const char *second) {
    for (const cli_command *const *at = commands; *at; at++) {
        const char *last_word = second ? command_in_family(*at, first) : (*at)->name;
        if (last_word && text_equal(last_word, second ? second : first))
            return *at;
    }
    return NULL;
}

bool commands_have_family(const char *word) {
    for (const cli_command *const *at = commands; *at; at++) {
        if (command_in_family(*at, word))
            return true;
    }
    return false;
}
