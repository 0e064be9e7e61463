#pragma once
// Where things are unless an option says otherwise.

#define DEFAULT_CONFIG "/etc/isolation/host.json"
#define DEFAULT_STATE "/var/lib/isolation"
#define DEFAULT_SOCKET "/run/isolation/isolation.sock"

#define PUBLIC_KEY_NAME "host.pub"  // beside the declaration
#define PRIVATE_KEY_NAME "host.key" // in the state directory

#define CLAUDE_MANAGED_DIRECTORY "/etc/claude-code"

typedef struct {
    const char *config, *state, *socket;
} locations;
