#pragma once
// The number of each report. It never repeats or falls, even after a crash, since a block of
// numbers is reserved on disk before the first of them is used. Not for two threads at once.

#include <stdint.h>

#include "engine/base/failure.h"

typedef struct {
    char *path;
    int64_t last, reserved;
} sequence;

int sequence_open(const char *state, sequence *out, failure *why);
int sequence_next(sequence *self, int64_t *out, failure *why);
void sequence_close(sequence *self);
