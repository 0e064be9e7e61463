#pragma once
// Taking our entries out again, wherever the journal says they may be.

#include "engine/pass/target.h"

int revert_all(const pass_request *request, failure *why);
// The same, as part of a pass, for roots and ways that the declaration no longer has.
void revert_undeclared(pass *self);
