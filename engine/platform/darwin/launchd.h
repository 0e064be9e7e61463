#pragma once
// Our two jobs under launchd. Calls give 0 or a negative errno.

#include <sys/types.h>

#include "engine/base/failure.h"

#define JOB_DAEMON "local.isolation.daemon"
#define JOB_GUARD "local.isolation.guard"
#define PLIST_DAEMON ("/Library/LaunchDaemons/" JOB_DAEMON ".plist")
#define PLIST_GUARD ("/Library/LaunchAgents/" JOB_GUARD ".plist")

// Loads the guard's job anew for whoever is at the screen. Others get it when they log in.
int launchd_guard_reload(failure *why);
