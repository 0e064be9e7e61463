#pragma once
// What a verifier does with a signed report.

#include <jansson.h>
#include <stdbool.h>
#include <time.h>

#include "attest/key.h"

enum {
    ATTEST_NONCE_SIZE = 33
};

void attest_nonce_new(char nonce[ATTEST_NONCE_SIZE]);
// 16 to 128 characters of the base64url alphabet.
bool attest_nonce_valid(const char *nonce);

typedef struct {
    const attest_public_key *keys; // any one of them may have signed
    size_t key_count;
    const char *kind;
    const char *nonce; // NULL accepts any
    time_t max_age;    // in seconds; negative accepts any
    time_t now;
    const char *const *covers; // absolute paths that must each lie in a witnessed root
    size_t covers_count;
    const char *policy; // the merged declaration's digest; NULL accepts any
    bool strict;        // a `warn` row fails
} attest_expectation;

typedef enum {
    ATTEST_OK,
    // The report is not to be believed.
    ATTEST_MALFORMED,
    ATTEST_BAD_SIGNATURE,
    ATTEST_WRONG_KIND,
    ATTEST_WRONG_NONCE,
    ATTEST_STALE,
    // The report is authentic, and does not show what was asked.
    ATTEST_WRONG_POLICY,
    ATTEST_NOT_COVERED,
    ATTEST_FAILED,
    ATTEST_WARNED,
} attest_reason;

// A stable code for programs, such as "bad-signature".
const char *attest_reason_code(attest_reason reason);

typedef struct {
    attest_reason reason;
    char detail[512];               // for people
    char keyid[ATTEST_KEY_ID_SIZE]; // of the key that signed; empty unless the signature has held
    json_t *predicate;              // set once the signature has held; the caller releases it
} attest_verdict;

attest_verdict attest_verify(const char *envelope, size_t size, const attest_expectation *expected);

// The predicate with nothing checked, to show a report that came straight from the service.
json_t *attest_predicate_unverified(const char *envelope, size_t size);
