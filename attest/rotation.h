#pragma once
// A rotation is an envelope in which a host key names its successor. Its statement's predicate is
// {"kind": "key-rotation", "from": keyid, "to": keyid, "pem": the new key, "issued_at": time}.
// A chain is {"version": 1, "rotations": [envelope, ...]}, oldest first.

#include <jansson.h>
#include <time.h>

#include "attest/key.h"

enum {
    ATTEST_CHAIN_VERSION = 1,
    ATTEST_CHAIN_LIMIT = 1000,
    ATTEST_CHAIN_SIZE_LIMIT = 4 << 20
};

// The envelope, to be released. NULL without memory.
json_t *attest_rotation_new(const attest_key *former, const attest_public_key *next, time_t now);

// Gives 0 and the array of envelopes, to be released; or -EBADMSG.
int attest_chain_parse(const char *text, size_t size, json_t **rotations);
// Replaces `key` by its latest successor, passing over whatever the key of the moment did not sign
// as a rotation. Gives the number of rotations followed, or a negative errno and `key` unchanged.
int attest_chain_follow(const json_t *rotations, attest_public_key *key);
