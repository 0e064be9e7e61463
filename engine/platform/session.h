#pragma once
// Signals, terminals and the last steps before another user's command starts.
// Calls give a descriptor, a number or 0, or a negative errno.

#include <signal.h>

#include "engine/base/account.h"

// Blocks the signals. The descriptor polls readable while one of them is pending.
int signals_open(const sigset_t *set);
// The next one, or 0 if none is pending.
int signals_next(int fd);

// A new pseudo-terminal, which becomes nobody's controlling one.
int terminal_open(int *master, int *slave);
// Lets `user` open a pipe or terminal again by name, as /dev/stdout does.
int stream_give(int fd, const account *user);

// Becomes `user` with nothing left of the service: no capability, key, priority or way back.
int session_enter(const account *user);
