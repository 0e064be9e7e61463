#pragma once

#include "engine/pass/pass.h"

// The borrowed lanes' part of the `agent-workspace` step.
void lanes_take(const pass_request *request);
