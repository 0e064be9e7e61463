#pragma once
// Starting a command as the agent. Each run has a keeper, a root process that holds no key and
// outlives the service. It starts the command, watches its view and records what happened.

#include "engine/declaration/policy.h"
#include "engine/rows.h"
#include "engine/run/protocol.h"

// All that a keeper is told.
typedef struct {
    account agent;
    char *directory;
    strings command, environment;
    strings hide; // absolute
    bool fresh_home;
} run_order;

void run_order_clear(run_order *self);
#define auto_order __attribute__((cleanup(run_order_clear)))
int run_order_encode(const run_order *self, buffer *out);
int run_order_decode(const buffer *bytes, run_order *out);

// Fills in the order's environment. `offered` is the caller's, and `origin` where the caller is.
int run_environment_build(run_order *order, const policy *rules, const strings *offered,
                          const char *origin);

// Starts a keeper, which then waits for its caller on the socket `channel`, and ends if that is
// closed. Unless `record` is negative, the keeper adds what it saw to that file.
int run_launch(const run_order *order, int record, int *channel);

// A record is a file in the state directory, with a line of the service's and one of the keeper's.
// `facts` are for the report, and `fd` for run_launch().
int run_record_begin(const char *state, const json_t *facts, char id[RUN_ID_SIZE], int *fd);
// The facts and rows of a run that has ended. -ENOENT: there is no such record; -EBUSY: not yet.
int run_record_read(const char *state, const char *id, json_t **facts, rows *out);
void run_record_remove(const char *state, const char *id);

// The helper processes of run and of Claude Code's steps. -1 unless the arguments ask for one; else
// the status to exit with.
int run_keeper_main(int argc, char **argv);
