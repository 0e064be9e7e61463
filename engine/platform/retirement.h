#pragma once
// Undoing what `provision` made. Each call runs the system's tool, and gives its words in `why`.

#include "engine/base/account.h"
#include "engine/base/failure.h"

// With its home. It fails while the account has a process.
int retirement_of_agent(const char *name, failure *why);
int retirement_of_group(const char *name, failure *why);
