#pragma once
// What `verify` demands of a report, read from its options.

#include "attest/verify.h"
#include "cli/command.h"

extern const cli_option option_key, option_kind, option_expected_nonce, option_max_age,
    option_covers, option_policy, option_strict, option_rotations, option_pinned;
#define EXPECTATION_OPTIONS                                                             \
    &option_key, &option_kind, &option_expected_nonce, &option_max_age, &option_covers, \
        &option_policy, &option_strict, &option_rotations, &option_pinned

typedef struct {
    attest_expectation demands; // all but `now`
    attest_public_key *keys;
    strings covers;
    bool rotated; // a key was replaced by its successor
} expectation;

// `self` starts zeroed, and is to be cleared after a failure too.
int expectation_read(const invocation *call, expectation *self, failure *why);
// Replaces each key by its latest successor. `origin` names the chain in a message.
int expectation_follow(expectation *self, const buffer *chain, const char *origin, failure *why);
void expectation_clear(expectation *self);
#define auto_expectation __attribute__((cleanup(expectation_clear)))
