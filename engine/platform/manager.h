#pragma once
// The system's service manager, and our units under it. Calls give 0 or a negative errno.

#include <sys/types.h>

#include "engine/base/failure.h"
#include "engine/base/list.h"
#include "engine/locations.h"
#include "engine/rows.h"

extern const char manager_name[];
extern const char manager_log_command[];

// Whether it runs this machine: 1, 0 or a negative errno.
int manager_is_present(void);
// Whether it started this process as the service: likewise.
int manager_runs_us(void);

// `guard-install` rows on whether the units are in place and enabled, for these locations and the
// programs beside the running one. With `fix` it sees to that, and starts nothing but the timer.
void manager_units_take(const locations *where, bool fix, rows *out);
// Disables the units, and deletes those that no package has shipped.
void manager_units_remove(rows *out);
// The declaration, state and socket of the installed service, in this order; or none.
int manager_locations(strings *out);

// Returns once the service is ready. `anew` restarts one that is running.
int manager_start(bool anew, failure *why);
// Once stopped, nothing starts it again before manager_start() or a reboot.
int manager_stop(failure *why);

// The process that listens at the other end, if it is a service that the manager did not start.
// Otherwise -ESRCH.
int manager_find_stray(int connection, pid_t *out);
