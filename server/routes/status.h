#pragma once

#include "server/routes/handlers.h"

// What GET /status answers, from memory. The caller may change it. NULL without memory.
json_t *status_new(service *shared);
