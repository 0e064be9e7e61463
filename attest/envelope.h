#pragma once
// DSSE envelopes around in-toto statements.

#include "attest/key.h"

#define ATTEST_PAYLOAD_TYPE "application/vnd.in-toto+json"

enum {
    ATTEST_SIGNATURES_LIMIT = 16
};

// The envelope as one line of JSON, to be freed. NULL without memory.
char *attest_envelope_seal(const attest_key *key, const char *payload, size_t size);

typedef struct {
    const char *payload; // lies in `message`
    size_t payload_size;
    char *message; // what was signed: DSSE's pre-authentication encoding
    size_t message_size;
    unsigned char signatures[ATTEST_SIGNATURES_LIMIT][ATTEST_SIGNATURE_SIZE];
    size_t signature_count;
} attest_envelope;

// Decodes an envelope and believes none of it. Gives NULL, or what is wrong with it.
// Either way `out` is to be cleared.
const char *attest_envelope_parse(const char *text, size_t size, attest_envelope *out);
// 0 if `key` signed it, else -EBADMSG.
int attest_envelope_check(const attest_envelope *self, const attest_public_key *key);
void attest_envelope_clear(attest_envelope *self);
