#pragma once
// Where things are unless an option says otherwise.

// DEFAULT_CONFIG, DEFAULT_STATE, DEFAULT_SOCKET and CLAUDE_MANAGED_DIRECTORY
#include "engine/platform/traits.h"

#define PUBLIC_KEY_NAME "host.pub"  // beside the declaration
#define PRIVATE_KEY_NAME "host.key" // in the state directory

typedef struct {
    const char *config, *state, *socket;
} locations;
