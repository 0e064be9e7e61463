#pragma once
// What other processes are doing. Calls give 0 or a negative errno.

#include <stdbool.h>
#include <sys/types.h>

#include "engine/base/list.h"

typedef struct {
    bool (*wants_program)(const char *name);
    bool (*wants_arguments)(const strings *arguments);
    uid_t ignored;
} process_filter;

// Adds the working directory and the open files of each process that passes the filter.
int activity_places(const process_filter *filter, strings *out);
// Whether anyone has the file open for writing. `fd` is open for reading.
bool activity_writes(int fd);

// Makes whoever opens the file wait until `fd` is closed. False if someone has it open, or if the
// system cannot do that.
bool lease_take(int fd);
// Whether someone waits.
bool lease_wanted(int fd);
