#pragma once
// The accounts, and all else outside the trees on which the boundary rests.

#include "engine/declaration/policy.h"
#include "engine/locations.h"
#include "engine/rows.h"

// The `provision` step. With `fix` it brings about each row that is not ok.
void host_provision(const policy *declared, bool fix, rows *out);
// The `host` rows: the agent's privileges, the sysctl, ACL support, and who can write our files.
void host_check(const policy *declared, const locations *where, rows *out);
