#pragma once

#include <jansson.h>

// Sets "git" and "jj" to those on this process's PATH, where it has them. 0 or -ENOMEM.
int workspace_programs_add(json_t *body);

// The service's answers, for people. All that the agent wrote is shown as harmless text.
typedef void workspace_printer(const json_t *answer);
workspace_printer workspace_open_print, workspace_list_print, workspace_diff_print,
    workspace_sync_print, workspace_park_print, workspace_accept_print, workspace_close_print;
