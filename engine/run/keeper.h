#pragma once
// The parts of a keeper.

#include <time.h>

#include "engine/run/run.h"

// Keeps one run to its end. It takes both descriptors over.
void keeper_run(const run_order *order, int caller, int record);

typedef struct {
    pid_t pid;
    int terminal; // the slave, or -1
    int report;   // says why the command could not be started
    int ends[RUN_STREAM_COUNT + 1];
    size_t end_count; // for RUN_STARTED
} job;

// Starts the command as a child, in the foreground of a new session that this process leads.
// It does not wait to see whether the program can be run.
int job_start(job *self, const run_order *order, const run_streams *streams);
void job_close_ends(job *self);
// Once the child has been waited for. False if the program never ran.
bool job_conclude(const job *self, const run_order *order, int status, run_ending *out);
void job_clear(job *self);

typedef struct {
    const run_order *order;
    const strings *targets; // where the hidden paths led, or NULL if they were never hidden
    const char *lost;
    bool ran;
    time_t started;
    const run_ending *ending;
} run_outcome;

int run_record_finish(int record, const run_outcome *outcome);
