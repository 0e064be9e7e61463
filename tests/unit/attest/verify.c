#include "attest/verify.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "attest/envelope.h"
#include "attest/statement.h"
#include "tests/unit/suite.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NONCE "0123456789abcdef"

enum {
    ISSUED = 1798880400
};

// The run of ? and ~ puts both of the characters in which the alphabets differ into the base64.
static const char statement[] =
    "{\"_type\":\"https://in-toto.io/Statement/v1\","
    "\"subject\":[{\"name\":\"???~~~\",\"digest\":{\"sha256\":\"00\"}}],"
    "\"predicateType\":\"urn:isolation:witness:v1\",\"predicate\":{\"kind\":\"witness\","
    "\"result\":\"PASSED\",\"nonce\":\"" NONCE "\",\"policy\":\"abc\","
    "\"roots\":[\"/data/dev\",\"/caf\\\\xe9\"],\"declared_roots\":[\"/home/alice/dev\"],"
    "\"issued_at\":\"2027-01-02T09:00:00Z\",\"counts\":{\"ok\":3}}}";

static attest_key *key;
static attest_public_key keys[2];
static attest_expectation expected;
static char *good;

static attest_key *key_new(void) {
    char directory[] = "/tmp/isolation-verify-XXXXXX";
    attest_key *made;
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
    ck_assert_int_eq(attest_key_create("key", &made), 0);
    ck_assert(unlink("key") == 0 && rmdir(directory) == 0);
    return made;
}

static void report_make(void) {
    attest_key *other = key_new();
    key = key_new();
    keys[0] = *attest_key_public(other);
    keys[1] = *attest_key_public(key);
    attest_key_free(other);
    expected = (attest_expectation){.keys = keys,
                                    .key_count = 2,
                                    .kind = "witness",
                                    .nonce = NONCE,
                                    .max_age = 60,
                                    .now = ISSUED,
                                    .policy = "abc",
                                    .strict = true};
    good = attest_envelope_seal(key, statement, strlen(statement));
}

static void report_free(void) {
    attest_key_free(key);
    free(good);
}

static attest_reason reason_of(const char *envelope) {
    attest_verdict verdict = attest_verify(envelope, strlen(envelope), &expected);
    ck_assert(verdict.detail[0] != '\0');
    ck_assert(verdict.reason != ATTEST_BAD_SIGNATURE || !verdict.predicate);
    json_decref(verdict.predicate);
    return verdict.reason;
}

typedef struct {
    const char *old, *new;
    attest_reason reason;
} edit;

static const char *edited(const char *text, const edit *change) {
    static char result[2048];
    const char *at = strstr(text, change->old);
    ck_assert_ptr_nonnull(at);
    (void)snprintf(result, sizeof result, "%.*s%s%s", (int)(at - text), text, change->new,
                   at + strlen(change->old));
    return result;
}

static const edit signed_edits[] = {
    {"Statement/v1", "Statement/v0.1", ATTEST_MALFORMED},
    {"witness:v1", "witness:v2", ATTEST_MALFORMED},
    {"witness:v1", "plan:v1", ATTEST_MALFORMED},
    {"\"kind\"", "\"sort\"", ATTEST_MALFORMED},
    {"\"digest\"", "\"hash\"", ATTEST_MALFORMED},
    {"\"result\"", "\"result\":\"FAILED\",\"result\"", ATTEST_MALFORMED},
    {"PASSED", "PASSED\\u0000", ATTEST_MALFORMED},
    {"PASSED", "passed", ATTEST_FAILED},
    {"PASSED", "FAILED", ATTEST_FAILED},
    {"\"PASSED\"", "true", ATTEST_FAILED},
    {"\"ok\"", "\"drift\"", ATTEST_MALFORMED},
    {"\"counts\"", "\"sums\"", ATTEST_MALFORMED},
    {"\"ok\"", "\"warn\"", ATTEST_WARNED},
    {"\"ok\"", "\"pending\"", ATTEST_OK},
    {"\"nonce\"", "\"other\"", ATTEST_WRONG_NONCE},
    {NONCE, NONCE "0", ATTEST_WRONG_NONCE},
    {"\"abc\"", "\"abd\"", ATTEST_WRONG_POLICY},
    {"09:00:00", "08:59:00", ATTEST_OK},
    {"09:00:00", "08:58:59", ATTEST_STALE},
    {"09:00:00", "09:05:00", ATTEST_OK},
    {"09:00:00", "09:05:01", ATTEST_STALE},
    {"01-02", "02-31", ATTEST_MALFORMED},
    {"00Z", "00Z ", ATTEST_MALFORMED},
};

START_TEST(a_signed_statement_is_read_strictly) {
    const char *payload = edited(statement, &signed_edits[_i]);
    char *envelope = attest_envelope_seal(key, payload, strlen(payload));
    ck_assert_int_eq(reason_of(envelope), signed_edits[_i].reason);
    free(envelope);
}
END_TEST

static const edit envelope_edits[] = {
    {"{", "\xef\xbb\xbf{\r\n", ATTEST_OK},
    {"[{", "[{\"sig\":\"AAAA\"},{", ATTEST_OK},
    {"SHA256:", "other", ATTEST_OK},
    {"in-toto+json", "other+json", ATTEST_MALFORMED},
    {"{", "{\"payload\":\"e30=\",", ATTEST_MALFORMED},
    {"\"payload\":\"ey", "\"payload\":\"*y", ATTEST_MALFORMED},
    {"\"payload\":\"ey", "\"payload\":\"ez", ATTEST_BAD_SIGNATURE},
    {"\"signatures\"", "\"signatures\":[],\"other\"", ATTEST_BAD_SIGNATURE},
    {"}]}", "}]}{}", ATTEST_MALFORMED},
};

START_TEST(an_envelope_is_read_strictly) {
    ck_assert_int_eq(reason_of(edited(good, &envelope_edits[_i])), envelope_edits[_i].reason);
}
END_TEST

START_TEST(the_url_safe_alphabet_is_accepted) {
    char *payload = strstr(good, "\"payload\"");
    ck_assert(strchr(payload, '+') && strchr(payload, '/'));
    for (char *at = payload; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    ck_assert_int_eq(reason_of(good), ATTEST_OK);
    ck_assert_int_eq(reason_of(edited(good, &(edit){.old = "==\"}", .new = "\"}"})), ATTEST_OK);
}
END_TEST

START_TEST(another_key_or_kind_is_refused) {
    expected.kind = "attempt";
    ck_assert_int_eq(reason_of(good), ATTEST_WRONG_KIND);
    expected.key_count = 1;
    ck_assert_int_eq(reason_of(good), ATTEST_BAD_SIGNATURE);
}
END_TEST

START_TEST(a_root_covers_only_what_lies_in_it) {
    static const char *const inside[] = {"/data/dev", "/data/dev/", "/data/dev/a/..b",
                                         "/home/alice/dev/app", "/caf\xe9/x"};
    static const char *const outside[] = {"/data",          "/data/devices", "/data/dev/..", "",
                                          "/data/dev/../x", "data/dev",      "/caf\\xe9"};
    expected.covers = inside;
    expected.covers_count = COUNT_OF(inside);
    ck_assert_int_eq(reason_of(good), ATTEST_OK);
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        const char *const paths[] = {inside[0], outside[i]};
        expected.covers = paths;
        expected.covers_count = 2;
        ck_assert_int_eq(reason_of(good), ATTEST_NOT_COVERED);
    }
}
END_TEST

START_TEST(nonces_are_fresh_and_checked) {
    char first[ATTEST_NONCE_SIZE], second[ATTEST_NONCE_SIZE], longest[130] = "";
    attest_nonce_new(first);
    attest_nonce_new(second);
    ck_assert(attest_nonce_valid(first) && strcmp(first, second) != 0);
    ck_assert(!attest_nonce_valid("0123456789abcde") && !attest_nonce_valid(NONCE "="));
    ck_assert(attest_nonce_valid(memset(longest, 'a', 128)));
    ck_assert(!attest_nonce_valid(memset(longest, 'a', 129)));
}
END_TEST

// The keyid is not signed, so a mutant may pass, but only ever with the same predicate.
START_TEST(no_mutant_passes_with_other_content) {
    unsigned short seed[3] = {1, 2, 3};
    size_t size = strlen(good), refused = 0;
    json_auto_t *original = attest_predicate_unverified(good, size);
    for (int round = 0; round < 5000; round++) {
        char *mutant = strdup(good);
        for (long edits = 1 + nrand48(seed) % 3; edits > 0; edits--)
            mutant[nrand48(seed) % size] ^= (char)(1 << nrand48(seed) % 8);
        size_t kept = round % 10 == 0 ? nrand48(seed) % size : size;
        attest_verdict verdict = attest_verify(mutant, kept, &expected);
        if (verdict.reason == ATTEST_MALFORMED || verdict.reason == ATTEST_BAD_SIGNATURE)
            refused += verdict.predicate == NULL;
        else
            ck_assert(json_equal(verdict.predicate, original));
        json_decref(verdict.predicate);
        free(mutant);
    }
    ck_assert_uint_gt(refused, 4500);
}
END_TEST

static long allocations_left;

static void *malloc_failing(size_t size) {
    return allocations_left-- == 0 ? NULL : malloc(size);
}

START_TEST(signing_without_memory_gives_the_same_bytes_or_none) {
    json_auto_t *parsed = json_loads(statement, 0, NULL);
    json_set_alloc_funcs(malloc_failing, free);
    for (long failing = 0; allocations_left <= 0; failing++) {
        allocations_left = failing;
        char *envelope = attest_statement_sign(key, json_object_get(parsed, "subject"),
                                               json_object_get(parsed, "predicate"));
        ck_assert(envelope ? strcmp(envelope, good) == 0 : allocations_left < 0);
        free(envelope);
    }
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_checked_fixture(tests, report_make, report_free);
    tcase_add_loop_test(tests, a_signed_statement_is_read_strictly, 0, COUNT_OF(signed_edits));
    tcase_add_loop_test(tests, an_envelope_is_read_strictly, 0, COUNT_OF(envelope_edits));
    tcase_add_test(tests, the_url_safe_alphabet_is_accepted);
    tcase_add_test(tests, another_key_or_kind_is_refused);
    tcase_add_test(tests, a_root_covers_only_what_lies_in_it);
    tcase_add_test(tests, nonces_are_fresh_and_checked);
    tcase_add_test(tests, no_mutant_passes_with_other_content);
    tcase_add_test(tests, signing_without_memory_gives_the_same_bytes_or_none);
}
