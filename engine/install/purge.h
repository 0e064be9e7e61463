#pragma once
// What `uninstall --purge` deletes, and what keeps it from doing so.

#include "engine/base/failure.h"
#include "engine/locations.h"
#include "engine/rows.h"

// Refuses, with -EBUSY, if a lane of those that lanes_describe() gave holds work.
int purge_check_work(const json_t *lanes, failure *why);
// The agent's account and the shared group, if we made them.
void purge_accounts(const char *config, rows *out);
// The keys and the state.
void purge_files(const locations *where, rows *out);
