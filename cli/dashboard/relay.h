#pragma once
// The few questions that the page may put to the service. None of them changes the host.

#include <stdatomic.h>

#include "cli/service.h"

// Answers a GET of `path` in JSON: as the service did, but with a report's predicate in place of
// its envelope, or else with a "detail". `after` is the argument of that name, or NULL.
// It waits for the service until `stopping` is set. 0 or -ENOMEM.
int relay_get(const invocation *call, const char *path, const char *after,
              const atomic_bool *stopping, http_response *out);
