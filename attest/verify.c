#include "attest/verify.h"

#include <ctype.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "attest/envelope.h"
#include "attest/statement.h"

enum {
    NONCE_LEAST = 16,
    NONCE_MOST = 128,
    CLOCK_SKEW_SECONDS = 300
};

void attest_nonce_new(char nonce[ATTEST_NONCE_SIZE]) {
    unsigned char bytes[(ATTEST_NONCE_SIZE - 1) / 4 * 3];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2base64(nonce, ATTEST_NONCE_SIZE, bytes, sizeof bytes,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

bool attest_nonce_valid(const char *nonce) {
    size_t size = strspn(nonce, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
    return nonce[size] == '\0' && size >= NONCE_LEAST && size <= NONCE_MOST;
}

const char *attest_reason_code(attest_reason reason) {
    static const char *const codes[] = {
        [ATTEST_OK] = "ok",
        [ATTEST_MALFORMED] = "malformed",
        [ATTEST_BAD_SIGNATURE] = "bad-signature",
        [ATTEST_WRONG_KIND] = "wrong-kind",
        [ATTEST_WRONG_NONCE] = "wrong-nonce",
        [ATTEST_STALE] = "stale",
        [ATTEST_WRONG_POLICY] = "wrong-policy",
        [ATTEST_NOT_COVERED] = "not-covered",
        [ATTEST_FAILED] = "failed",
        [ATTEST_WARNED] = "warned",
    };
    return codes[reason];
}

// Sets the verdict and gives false, which ends the chain of checks.
__attribute__((format(printf, 3, 4))) static bool
refuse(attest_verdict *verdict, attest_reason reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(verdict->detail, sizeof verdict->detail, format, arguments);
    va_end(arguments);
    verdict->reason = reason;
    return false;
}

static const char *field(const attest_verdict *verdict, const char *key) {
    const char *text = json_string_value(json_object_get(verdict->predicate, key));
    return text ? text : "(none)";
}

static bool field_is(const attest_verdict *verdict, const char *key, const char *expected) {
    const char *text = json_string_value(json_object_get(verdict->predicate, key));
    return text && expected && strcmp(text, expected) == 0;
}

// The payload is parsed only after a signature has held.
static bool check_signature(attest_verdict *verdict, const char *text, size_t size,
                            const attest_expectation *expected) {
    attest_envelope envelope;
    const char *fault = attest_envelope_parse(text, size, &envelope);
    bool authentic = false;
    for (size_t i = 0; !fault && !authentic && i < expected->key_count; i++) {
        if ((authentic = attest_envelope_check(&envelope, &expected->keys[i]) == 0))
            attest_public_key_id(&expected->keys[i], verdict->keyid);
    }
    if (authentic)
        fault =
            attest_statement_parse(envelope.payload, envelope.payload_size, &verdict->predicate);
    attest_envelope_clear(&envelope);
    if (fault)
        return refuse(verdict, ATTEST_MALFORMED, "this is no signed report: %s", fault);
    return authentic || refuse(verdict, ATTEST_BAD_SIGNATURE,
                               "the signature does not hold: the report was altered, or another "
                               "key signed it");
}

static bool check_request(attest_verdict *verdict, const attest_expectation *expected) {
    const char *kind = expected->kind ? expected->kind : "witness";
    if (!field_is(verdict, "kind", kind))
        return refuse(verdict, ATTEST_WRONG_KIND, "the report's kind is %s, not %s",
                      field(verdict, "kind"), kind);
    if (expected->nonce && !field_is(verdict, "nonce", expected->nonce))
        return refuse(verdict, ATTEST_WRONG_NONCE,
                      "the report answers another request: its nonce is %s, not %s",
                      field(verdict, "nonce"), expected->nonce);
    return true;
}

static bool check_age(attest_verdict *verdict, const attest_expectation *expected) {
    time_t issued;
    if (!attest_time_parse(field(verdict, "issued_at"), &issued))
        return refuse(verdict, ATTEST_MALFORMED, "the report's issued_at is no time in UTC");
    long long age = (long long)expected->now - issued;
    if (age < -CLOCK_SKEW_SECONDS)
        return refuse(verdict, ATTEST_STALE,
                      "the report is dated %lld seconds in the future: check both clocks", -age);
    if (expected->max_age >= 0 && age > expected->max_age)
        return refuse(verdict, ATTEST_STALE, "the report is %lld s old, and the limit is %lld s",
                      age, (long long)expected->max_age);
    return true;
}

// Reports write a byte that is not UTF-8 as \xHH.
static char escaped_next(const char **at) {
    const char *text = *at;
    bool escape = text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
                  isxdigit((unsigned char)text[3]);
    *at += escape ? 4 : 1;
    if (!escape)
        return text[0];
    return (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
}

static bool root_covers(const char *root, const char *path) {
    if (!root || root[0] != '/')
        return false;
    for (; *root; path++) {
        if (*path == '\0' || escaped_next(&root) != *path)
            return false;
    }
    size_t size = strlen(path);
    bool climbs = strstr(path, "/../") || (size >= 3 && strcmp(path + size - 3, "/..") == 0);
    return (size == 0 || path[0] == '/') && !climbs;
}

static bool roots_cover(const json_t *roots, const char *path) {
    for (size_t i = 0; i < json_array_size(roots); i++) {
        if (root_covers(json_string_value(json_array_get(roots, i)), path))
            return true;
    }
    return false;
}

static bool check_scope(attest_verdict *verdict, const attest_expectation *expected) {
    if (expected->policy && !field_is(verdict, "policy", expected->policy))
        return refuse(verdict, ATTEST_WRONG_POLICY, "the report's policy is %s, not %s",
                      field(verdict, "policy"), expected->policy);
    for (size_t i = 0; i < expected->covers_count; i++) {
        const char *path = expected->covers[i];
        if (!roots_cover(json_object_get(verdict->predicate, "roots"), path) &&
            !roots_cover(json_object_get(verdict->predicate, "declared_roots"), path))
            return refuse(verdict, ATTEST_NOT_COVERED, "none of the report's roots covers %s",
                          path);
    }
    return true;
}

// A status that this version does not know counts as failing.
static bool counts_pass(json_t *counts) {
    const char *status;
    json_t *count;
    json_object_foreach(counts, status, count) {
        bool passes = strcmp(status, "ok") == 0 || strcmp(status, "changed") == 0 ||
                      strcmp(status, "pending") == 0 || strcmp(status, "warn") == 0;
        if (!json_is_integer(count) || (!passes && json_integer_value(count) != 0))
            return false;
    }
    return json_is_object(counts);
}

static bool check_result(attest_verdict *verdict, const attest_expectation *expected) {
    if (!field_is(verdict, "result", "PASSED"))
        return refuse(verdict, ATTEST_FAILED, "the report is authentic, and its result is %s",
                      field(verdict, "result"));
    json_t *counts = json_object_get(verdict->predicate, "counts");
    if (!counts_pass(counts))
        return refuse(verdict, ATTEST_MALFORMED, "the report's counts contradict its result");
    json_int_t warnings = json_integer_value(json_object_get(counts, "warn"));
    if (expected->strict && warnings != 0)
        return refuse(verdict, ATTEST_WARNED, "the report passed with %lld warning%s", warnings,
                      warnings == 1 ? "" : "s");
    return true;
}

attest_verdict attest_verify(const char *envelope, size_t size,
                             const attest_expectation *expected) {
    attest_verdict verdict = {.reason = ATTEST_MALFORMED};
    if (check_signature(&verdict, envelope, size, expected) && check_request(&verdict, expected) &&
        check_age(&verdict, expected) && check_scope(&verdict, expected) &&
        check_result(&verdict, expected)) {
        verdict.reason = ATTEST_OK;
        stpcpy(verdict.detail, "the report is authentic, and it passed");
    }
    return verdict;
}

json_t *attest_predicate_unverified(const char *envelope, size_t size) {
    attest_envelope parsed;
    json_t *predicate = NULL;
    if (!attest_envelope_parse(envelope, size, &parsed))
        attest_statement_parse(parsed.payload, parsed.payload_size, &predicate);
    attest_envelope_clear(&parsed);
    return predicate;
}
