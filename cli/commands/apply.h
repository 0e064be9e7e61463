#pragma once
// Having the service apply steps, or with `dry_run` plan them.

#include "cli/report.h"
#include "engine/rows.h"

// No steps means those of a plain `apply`.
int apply_fetch(const invocation *call, step_set steps, bool dry_run, report *out, failure *why);
