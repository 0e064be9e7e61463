#pragma once
// Starting and stopping the service, under the system's manager if one is running. As root.

#include "cli/command.h"
#include "engine/base/command.h"
#include "engine/rows.h"

typedef struct {
    invocation
        call; // the caller's, with `where` made absolute and completed by the installed units
    strings paths;
    char *daemon; // the isolationd beside this program
    bool managed;
} installation;

// `self` starts zeroed, and is to be cleared after a failure too.
int installation_find(const invocation *call, installation *self, failure *why);
void installation_clear(installation *self);
#define auto_installation __attribute__((cleanup(installation_clear)))

// The service's command line, with up to two more words, which may be NULL.
#define INSTALLATION_ARGV(self, ...)                                                         \
    ((const char *const[]){(self)->daemon, "--config", (self)->call.where.config, "--state", \
                           (self)->call.where.state, "--socket", (self)->call.where.socket,  \
                           __VA_ARGS__, NULL})

bool installation_answers(const installation *self);
// Runs isolationd to its end. If it fails, `why` has its words.
int installation_run(const char *const *argv, buffer *output, failure *why);
// Returns once it answers. Under a manager it takes the place of one that was started by hand, and
// `anew` restarts one that is running.
int installation_start(const installation *self, bool anew, failure *why);
int installation_stop(const installation *self, failure *why);
