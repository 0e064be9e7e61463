#pragma once
// Running other programs: no shell, a clean environment, and only the descriptors given.

#include <stdatomic.h>

#include "engine/base/account.h"
#include "engine/base/list.h"

typedef struct {
    const char *const *argv; // argv[0] is a path, or a name in the system's own directories
    const char *const *env;  // "NAME=value" entries, set over PATH, LC_ALL and, with `as`, HOME
    const account *as;       // NULL keeps our own identity
    bool may_regain;         // with `as`: setuid programs, such as a mailer, keep working
    const char *directory;   // entered after the identity changed; NULL is "/"
    // Standard input, output and error. 0 means /dev/null, or for command_run() a captured pipe.
    int input, output, errors;
    // For command_run() only.
    const char *input_text;
    int timeout_ms; // 0 is one minute
    // The agent can get in its way, so its time is also up once it has done nothing for four
    // seconds.
    bool may_be_hindered;
    const atomic_bool *input_coming; // while this is set, doing nothing is no sign of that
    size_t output_limit;             // 0 is 64 MiB
} command;

typedef struct {
    int status; // the exit status, or 128 plus the signal
    buffer output, errors;
} command_result;

// The path of a program in the system's own directories, or NULL with errno set.
char *command_find(const char *name);
// Starts it in a session of its own. A program that cannot start gives that errno here.
int command_start(const command *self, pid_t *pid);
// The exit status, or a negative errno.
int command_wait(pid_t pid);
// The same, or -EAGAIN if it has not ended in about that many nanoseconds.
int command_wait_briefly(pid_t pid, int64_t patience);
// Ends it and its process group, in place of waiting. This cannot be made to hang.
void command_kill(pid_t pid);
// Runs it to its end. Past a limit it is killed, which gives -ETIMEDOUT or -EFBIG.
int command_run(const command *self, command_result *result);
// Makes every command_run(), running or to come, give -ECANCELED soon. For a program that is
// ending.
void command_cancel_all(void);
void command_result_clear(command_result *result);
#define auto_result __attribute__((cleanup(command_result_clear)))
