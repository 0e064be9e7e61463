#pragma once

#include "server/request.h"

route_handler status_get, key_get, openapi_get;
route_handler witness_get, attempt_post, apply_post, revert_post;
route_handler guard_get, guard_post, guard_wait_get, log_get;
