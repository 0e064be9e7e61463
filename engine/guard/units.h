#pragma once
// When a repository is quiet enough for its ACLs to change.

#include "engine/guard/state.h"

// Whether git, jj or tar is at work in that unit or one around it. True if that cannot be told.
bool unit_in_use(const policy *rules, const char *path);

// A git that has done nothing for this long is waiting for a person.
#define GIT_PATIENCE (60 * SECOND)

// The rest need the guard's lock. A unit lasts until units_prune().
unit *units_get(guard *self, const char *directory);
// Something was made, renamed or deleted there. `name` tells a log that is rewritten again and
// again from new work; 0 is always new work.
void unit_stir(unit *self, mark_key name, int64_t now);
// Has the tender look at `path` once the unit is quiet.
void unit_enqueue(guard *self, unit *where, const char *path, int64_t now);
// When its waiting paths may be looked at, or NEVER.
int64_t unit_due(const unit *self);
// Whether it has been kept waiting for so long that new files no longer count against it.
bool unit_overdue(const unit *self, int64_t now);
// Drops those with nothing waiting, or with `all` every one.
void units_prune(guard *self, bool all);
