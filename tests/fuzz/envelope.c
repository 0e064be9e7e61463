// Each input is tried as an envelope, and also signed, to reach what lies behind the signature.

#include "attest/envelope.h"

#include <string.h>

#include "attest/verify.h"
#include "engine/base/cleanup.h"
#include "tests/fuzz/fuzz.h"

static attest_reason verify(const attest_key *key, const char *envelope, size_t size) {
    static const char *const covers[] = {"/srv/a"};
    attest_expectation expected = {.keys = attest_key_public(key),
                                   .key_count = 1,
                                   .kind = "witness",
                                   .max_age = 3600,
                                   .now = 1798880400,
                                   .covers = covers,
                                   .covers_count = 1,
                                   .strict = true};
    attest_verdict verdict = attest_verify(envelope, size, &expected);
    const char *result = json_string_value(json_object_get(verdict.predicate, "result"));
    HOLDS(verdict.reason != ATTEST_OK || (result && strcmp(result, "PASSED") == 0));
    json_decref(verdict.predicate);
    return verdict.reason;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static attest_key *key;
    if (!key) {
        char directory[] = "/tmp/isolation-fuzz.XXXXXX", path[64];
        HOLDS(mkdtemp(directory));
        stpcpy(stpcpy(path, directory), "/key");
        HOLDS(attest_key_create(path, &key) == 0 && unlink(path) == 0 && rmdir(directory) == 0);
    }
    HOLDS(verify(key, (const char *)data, size) != ATTEST_OK);
    auto_free char *sealed = attest_envelope_seal(key, (const char *)data, size);
    HOLDS(verify(key, sealed, strlen(sealed)) != ATTEST_BAD_SIGNATURE);
    return 0;
}
