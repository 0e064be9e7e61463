#pragma once
// in-toto Statements v1 whose predicate is a report.

#include <jansson.h>
#include <stdbool.h>
#include <time.h>

#include "attest/key.h"

#define ATTEST_STATEMENT_TYPE "https://in-toto.io/Statement/v1"

enum {
    ATTEST_TIME_SIZE = 21
};

// RFC 3339 in UTC, to the second: the only form that `issued_at` takes.
bool attest_time_format(time_t time, char text[ATTEST_TIME_SIZE]);
bool attest_time_parse(const char *text, time_t *out);

// One entry of `subject`. Takes `name` over. NULL without memory.
json_t *attest_subject_new(json_t *name, const char *sha256_hex);

// The signed envelope, to be freed, or NULL. The predicate's `kind` gives the predicateType.
char *attest_statement_sign(const attest_key *key, json_t *subjects, json_t *predicate);

// Gives NULL and the predicate, to be released, or else what is wrong with the statement.
const char *attest_statement_parse(const char *payload, size_t size, json_t **predicate);
