#include "attest/statement.h"

#include <string.h>

#include "attest/envelope.h"

#define TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

bool attest_time_format(time_t time, char text[ATTEST_TIME_SIZE]) {
    struct tm parts;
    return gmtime_r(&time, &parts) &&
           strftime(text, ATTEST_TIME_SIZE, TIME_FORMAT, &parts) == ATTEST_TIME_SIZE - 1;
}

bool attest_time_parse(const char *text, time_t *out) {
    struct tm parts = {0};
    char again[ATTEST_TIME_SIZE];
    if (!text || !strptime(text, TIME_FORMAT, &parts))
        return false;
    // strptime lets through blanks, short fields and the 31st of February.
    time_t time = timegm(&parts);
    if (!attest_time_format(time, again) || strcmp(text, again) != 0)
        return false;
    *out = time;
    return true;
}

json_t *attest_subject_new(json_t *name, const char *sha256_hex) {
    return json_pack("{so s{ss}}", "name", name, "digest", "sha256", sha256_hex);
}

static json_t *predicate_type(const json_t *predicate) {
    const char *kind = json_string_value(json_object_get(predicate, "kind"));
    return kind ? json_sprintf("urn:isolation:%s:v1", kind) : NULL;
}

char *attest_statement_sign(const attest_key *key, json_t *subjects, json_t *predicate) {
    json_auto_t *statement =
        json_pack("{ss sO so sO}", "_type", ATTEST_STATEMENT_TYPE, "subject", subjects,
                  "predicateType", predicate_type(predicate), "predicate", predicate);
    // json_dumps overlooks a failed allocation while it writes a key; json_dumpb makes none.
    size_t size = statement ? json_dumpb(statement, NULL, 0, JSON_COMPACT) : 0;
    char *payload = size > 0 ? malloc(size) : NULL;
    bool whole = payload && json_dumpb(statement, payload, size, JSON_COMPACT) == size;
    char *envelope = whole ? attest_envelope_seal(key, payload, size) : NULL;
    free(payload);
    return envelope;
}

static bool subjects_valid(const json_t *subjects) {
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        if (json_object_size(json_object_get(json_array_get(subjects, i), "digest")) == 0)
            return false;
    }
    return json_array_size(subjects) > 0;
}

const char *attest_statement_parse(const char *payload, size_t size, json_t **predicate) {
    json_auto_t *statement = json_loadb(payload, size, JSON_REJECT_DUPLICATES, NULL);
    if (!statement)
        return "its payload is not JSON, or repeats a key";
    const char *type = json_string_value(json_object_get(statement, "_type"));
    if (!type || strcmp(type, ATTEST_STATEMENT_TYPE) != 0)
        return "its payload is no in-toto Statement v1";
    if (!subjects_valid(json_object_get(statement, "subject")))
        return "its statement lacks a subject with a digest";
    json_t *found = json_object_get(statement, "predicate");
    json_auto_t *expected = predicate_type(found);
    if (!json_equal(expected, json_object_get(statement, "predicateType")))
        return "its predicateType is not urn:isolation:<kind>:v1 for the predicate's kind";
    *predicate = json_incref(found);
    return NULL;
}
