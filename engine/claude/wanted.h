#pragma once
// What the declaration asks of Claude Code. Pointers are NULL without memory.

#include "engine/declaration/policy.h"

#define MEMORY_NAME "CLAUDE.md"
#define SETTINGS_NAME "settings.json"

// Whether the allowlist and the deny rules bind every user.
bool wanted_for_host(const policy *rules);
// As settings_merge() takes them.
json_t *wanted_managed_settings(const policy *rules);
json_t *wanted_agent_settings(const policy *rules);
// The paths of `claude.share`. 0 or -ENOMEM.
int wanted_shares(const policy *rules, strings *out);
// The agent's CLAUDE.md.
char *wanted_memory(const policy *rules, const char *state, const strings *shares);
