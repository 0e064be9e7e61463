#pragma once

#include "engine/pass/pass.h"

// What the kernel lets the agent do to an absolute path, which entry and which rule decide, and
// how to change that; openapi.json describes the answer.
// -ENOENT if the owner could not see the path either.
int explain_path(const pass_request *request, const char *path, json_t **out, failure *why);
