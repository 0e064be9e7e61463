#pragma once

#include "engine/declaration/policy.h"

// Tells the owner of an intrusion: in the system log, on the desktop, and through guard.notify.
// `earlier` counts those of the same batch, which must not bury the desktop.
void notice_send(const policy *rules, const json_t *event, size_t earlier);
