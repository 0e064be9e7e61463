#pragma once
// The host key's files: the private key, the public key and the chain of rotations.

#include <jansson.h>

#include "attest/key.h"
#include "engine/base/failure.h"
#include "engine/locations.h"

typedef struct {
    char *private_path, *next_path, *public_path, *chain_path;
    attest_key *key;
} keyring;

// Finishes or undoes a rotation that was cut short, and makes a key if there is none at all.
// `self` starts zeroed, and is to be closed after a failure too.
int keyring_open(keyring *self, const locations *where, failure *why);
void keyring_close(keyring *self);
// `key` may have changed after a failure too.
int keyring_rotate(keyring *self, failure *why);
// The array of rotations, to be released. It may be called beside any other call.
int keyring_rotations(const keyring *self, json_t **out, failure *why);
