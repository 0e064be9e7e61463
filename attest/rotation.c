#include "attest/rotation.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "attest/envelope.h"
#include "attest/statement.h"

#define KIND "key-rotation"

json_t *attest_rotation_new(const attest_key *former, const attest_public_key *next, time_t now) {
    char from[ATTEST_KEY_ID_SIZE], to[ATTEST_KEY_ID_SIZE], pem[ATTEST_PUBLIC_PEM_SIZE];
    char issued[ATTEST_TIME_SIZE], hex[crypto_hash_sha256_BYTES * 2 + 1];
    unsigned char digest[crypto_hash_sha256_BYTES];
    if (!attest_time_format(now, issued))
        return NULL;
    attest_public_key_id(attest_key_public(former), from);
    attest_public_key_id(next, to);
    attest_public_key_pem(next, pem);
    crypto_hash_sha256(digest, (const unsigned char *)pem, strlen(pem));
    sodium_bin2hex(hex, sizeof hex, digest, sizeof digest);
    json_auto_t *subjects = json_pack("[o]", attest_subject_new(json_string("host.pub"), hex));
    json_auto_t *predicate = json_pack("{ss ss ss ss ss}", "kind", KIND, "from", from, "to", to,
                                       "pem", pem, "issued_at", issued);
    char *text = attest_statement_sign(former, subjects, predicate);
    json_t *envelope = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return envelope;
}

int attest_chain_parse(const char *text, size_t size, json_t **rotations) {
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_auto_t *chain = size > ATTEST_CHAIN_SIZE_LIMIT
                             ? NULL
                             : json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, NULL);
    json_t *list = json_object_get(chain, "rotations");
    if (json_integer_value(json_object_get(chain, "version")) != ATTEST_CHAIN_VERSION ||
        !json_is_array(list) || json_array_size(list) > ATTEST_CHAIN_LIMIT)
        return -EBADMSG;
    *rotations = json_incref(list);
    return 0;
}

// 1 if the signed statement is a rotation, 0 if it is of another kind, or -EBADMSG.
static int successor_read(const attest_envelope *envelope, attest_public_key *key) {
    json_auto_t *predicate = NULL;
    if (attest_statement_parse(envelope->payload, envelope->payload_size, &predicate))
        return -EBADMSG;
    if (strcmp(json_string_value(json_object_get(predicate, "kind")), KIND) != 0)
        return 0;
    const json_t *pem = json_object_get(predicate, "pem");
    int r = attest_public_key_parse(json_string_value(pem), json_string_length(pem), key);
    return r < 0 ? r : 1;
}

// An entry that cannot be read is an error: passing over it could leave a retired key trusted.
static int rotation_follow(const json_t *rotation, attest_public_key *key) {
    size_t size = json_dumpb(rotation, NULL, 0, JSON_COMPACT);
    char *text = size > 0 ? malloc(size) : NULL;
    if (!text || json_dumpb(rotation, text, size, JSON_COMPACT) != size) {
        free(text);
        return size > 0 ? -ENOMEM : -EBADMSG;
    }
    attest_envelope envelope;
    int r = attest_envelope_parse(text, size, &envelope) ? -EBADMSG : 0;
    if (r == 0 && attest_envelope_check(&envelope, key) == 0)
        r = successor_read(&envelope, key);
    attest_envelope_clear(&envelope);
    free(text);
    return r;
}

int attest_chain_follow(const json_t *rotations, attest_public_key *key) {
    if (!json_is_array(rotations) || json_array_size(rotations) > ATTEST_CHAIN_LIMIT)
        return -EBADMSG;
    attest_public_key latest = *key;
    int followed = 0;
    for (size_t i = 0; i < json_array_size(rotations); i++) {
        int r = rotation_follow(json_array_get(rotations, i), &latest);
        if (r < 0)
            return r;
        followed += r;
    }
    *key = latest;
    return followed;
}
