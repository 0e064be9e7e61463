#pragma once

#include "server/request.h"

route_handler status_get, metrics_get, openapi_get, key_get, key_rotate_post, explain_get;
route_handler witness_get, attempt_post, apply_post, revert_post;
route_handler guard_get, guard_post, guard_wait_get, log_get;
route_handler scan_post, run_post;
route_handler workspaces_get, workspace_open_post, workspace_diff_post, workspace_sync_post,
    workspace_park_post, workspace_accept_post, workspace_close_post;

// The keys that each body may have.
extern const char *const scan_keys[], *const run_keys[];
extern const char *const workspace_open_keys[], *const workspace_diff_keys[],
                                                    *const workspace_sync_keys[],
                                                        *const workspace_park_keys[],
                                                            *const workspace_accept_keys[],
                                                                *const workspace_close_keys[];
