#pragma once

#include "engine/base/failure.h"

// Listens at `path`, which anyone may connect to: who they are decides what they get.
// It changes the umask for a moment; the engine makes its files with modes of their own.
int socket_listen(const char *path, int *out, failure *why);
