#pragma once
// A pass as the guard runs it: watching what it enters, logging what it closes, and opening only
// what is quiet. Call these without the guard's lock.

#include "engine/guard/state.h"

typedef enum {
    ROUND_CLOSING,  // opens nothing
    ROUND_QUIET,    // opens what is still, where the repository is quiet
    ROUND_OVERDUE,  // opens what is still, unless git is at work
    ROUND_ON_ORDER, // opens all, unless git is at work
} round_manner;

// Why the paths need a look.
typedef enum {
    CAUSE_NAME,       // they are new there, or were put off
    CAUSE_ATTRIBUTES, // so what is below them has not changed
    CAUSE_WRITE,      // which through a mapping need not move the ctime
} round_cause;

void round_over_paths(guard *self, strings *paths, round_manner manner, round_cause cause);
// `asked` gives the declaration, the rows and what stops it.
int round_over_host(guard *self, const pass_request *asked, round_manner manner, failure *why);
// For a round that nobody asked for: tells of its intrusions and failures. After an `error`, or
// with `seen` NULL for want of memory, a full pass follows.
void round_conclude(guard *self, policy *rules, rows *seen, int error, const failure *why);
