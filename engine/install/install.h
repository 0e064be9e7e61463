#pragma once

#include "engine/pass/pass.h"

// The `guard-install` step: the service under the system's own manager.
void guard_install_take(const pass_request *request);
