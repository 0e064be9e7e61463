#pragma once
// Giving a host its key pair, in two stages so that bad input is refused before anything is made.

#include <stdbool.h>

#include "attest/key.h"
#include "engine/base/failure.h"
#include "engine/locations.h"

typedef struct {
    char *state, *private_path, *public_path; // absolute
    attest_key *key;
    bool kept; // the private key was there already
} host_key;

// Changes nothing. `self` starts zeroed, and is to be cleared after a failure too.
int host_key_examine(const locations *where, host_key *self, failure *why);
// Makes what is missing. The declaration's directory must exist.
int host_key_establish(host_key *self, failure *why);
void host_key_clear(host_key *self);
#define auto_host_key __attribute__((cleanup(host_key_clear)))
