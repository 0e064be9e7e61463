#pragma once
// From rows to a signed report. Every call may be made from any thread.

#include "attest/key.h"
#include "engine/declaration/policy.h"
#include "engine/locations.h"
#include "engine/rows.h"

typedef struct signer signer;

// Makes the host key if there is none at all.
int signer_open(const locations *where, signer **out, failure *why);
void signer_close(signer *self);
attest_public_key signer_public_key(signer *self);
// Replaces the host key by one that the old key signs.
int signer_rotate(signer *self, attest_public_key *now, failure *why);
// The array of those signed rotations, oldest first.
int signer_rotations(signer *self, json_t **out, failure *why);

typedef struct {
    const char *kind;
    const char *nonce; // or NULL
    const policy *policy;
    rows *rows;
    json_t *fields;   // more for the predicate, or NULL
    json_t *subjects; // more after the declaration, or NULL
} report;

// Gives the envelope, to be freed.
int signer_sign(signer *self, const report *made, char **envelope, failure *why);
// By kind, the "result", "issued_at", "sequence" and "counts" of the latest report.
json_t *signer_latest(signer *self);
// How many reports were signed, which changes whenever signer_latest() does.
size_t signer_count(signer *self);

// Adds "version", "host", "owner", "agent", "roots" and "policy" to an object.
int host_describe(json_t *object, const policy *rules);
