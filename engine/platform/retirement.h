#pragma once
// Undoing what `provision` made. Each call runs the system's tool, and gives its words in `why`.

#include "engine/base/account.h"
#include "engine/base/failure.h"

// Whether the account looks just as `provision` creates one, and unlike one that it has adopted.
// 1, 0 or a negative errno.
int retirement_is_ours(const account *agent);
// With its home. It fails while the account has a process.
int retirement_of_agent(const char *name, failure *why);
int retirement_of_group(const char *name, failure *why);
