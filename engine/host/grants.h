#pragma once

#include "engine/base/account.h"
#include "engine/rows.h"

// The `host` rows for the agent's ways to root: its groups, sudo, doas and polkit.
void grants_check(const account *agent, rows *out);
