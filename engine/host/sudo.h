#pragma once

#include "engine/base/failure.h"
#include "engine/host/rules.h"

// Whether sudo lets this user run anything: 1, 0 (also without sudo), or a negative errno, for
// which `why` may give sudo's own words.
int sudo_grants(const char *user, const identity *spellings, failure *why);
