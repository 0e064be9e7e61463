#pragma once

#include "engine/base/failure.h"

#define UNIT_SERVICE "isolationd.service"
#define UNIT_SOCKET "isolationd.socket"
#define UNIT_PASS "isolation-guard.service"
#define UNIT_TIMER "isolation-guard.timer"

// `argv` ends with NULL.
int systemctl_run(const char *const *argv, failure *why);
#define SYSTEMCTL(why, ...) \
    systemctl_run((const char *const[]){"systemctl", __VA_ARGS__, NULL}, why)
