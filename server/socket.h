#pragma once

#include "engine/base/failure.h"

// Listens at `path`, which anyone may connect to: who they are decides what they get.
// Call it before there are threads, as it changes the umask for a moment.
int socket_listen(const char *path, int *out, failure *why);
