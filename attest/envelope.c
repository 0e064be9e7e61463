#include "attest/envelope.h"

#include <errno.h>
#include <jansson.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_HEADER_LIMIT = 64,
    ENVELOPE_FRAME_LIMIT = 320
};

static char *message_new(const void *payload, size_t payload_size, size_t *size) {
    char *message = malloc(MESSAGE_HEADER_LIMIT + payload_size);
    if (!message)
        return NULL;
    size_t header =
        (size_t)snprintf(message, MESSAGE_HEADER_LIMIT, "DSSEv1 %zu %s %zu ",
                         strlen(ATTEST_PAYLOAD_TYPE), ATTEST_PAYLOAD_TYPE, payload_size);
    memcpy(message + header, payload, payload_size);
    *size = header + payload_size;
    return message;
}

static char *base64_append(char *at, const void *bytes, size_t size) {
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(at, room, bytes, size, sodium_base64_VARIANT_ORIGINAL) + room - 1;
}

char *attest_envelope_seal(const attest_key *key, const char *payload, size_t size) {
    unsigned char signature[ATTEST_SIGNATURE_SIZE];
    size_t message_size;
    char *message = message_new(payload, size, &message_size);
    int r = message ? attest_key_sign(key, message, message_size, signature) : -ENOMEM;
    free(message);
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *envelope = r < 0 ? NULL : malloc(room + ENVELOPE_FRAME_LIMIT);
    if (!envelope)
        return NULL;
    char id[ATTEST_KEY_ID_SIZE];
    attest_public_key_id(attest_key_public(key), id);
    // Nothing here needs escaping, and a JSON tree would copy a large payload twice more.
    char *at = stpcpy(envelope, "{\"payloadType\":\"" ATTEST_PAYLOAD_TYPE "\",\"payload\":\"");
    at = stpcpy(base64_append(at, payload, size), "\",\"signatures\":[{\"keyid\":\"");
    at = stpcpy(stpcpy(at, id), "\",\"sig\":\"");
    stpcpy(base64_append(at, signature, sizeof signature), "\"}]}\n");
    return envelope;
}

// DSSE has verifiers accept the standard and the URL-safe alphabet.
static bool base64_decode(const json_t *string, unsigned char *bytes, size_t room, size_t *size) {
    static const int variants[2][2] = {
        {sodium_base64_VARIANT_ORIGINAL_NO_PADDING, sodium_base64_VARIANT_ORIGINAL},
        {sodium_base64_VARIANT_URLSAFE_NO_PADDING, sodium_base64_VARIANT_URLSAFE},
    };
    const char *text = json_string_value(string);
    size_t length = json_string_length(string);
    // libsodium takes bytes above 127 for digits where char is signed.
    for (size_t i = 0; i < length; i++) {
        if (text[i] & 0x80)
            return false;
    }
    return length > 0 &&
           sodium_base642bin(bytes, room, text, length, NULL, size, NULL,
                             variants[strpbrk(text, "-_") != NULL][text[length - 1] == '=']) == 0;
}

static const char *payload_parse(const json_t *encoded, attest_envelope *out) {
    size_t room = json_string_length(encoded) + 1;
    unsigned char *payload = malloc(room);
    if (!payload)
        return "there is not enough memory to read it";
    bool decoded = base64_decode(encoded, payload, room, &out->payload_size);
    if (decoded)
        out->message = message_new(payload, out->payload_size, &out->message_size);
    free(payload);
    if (!out->message)
        return decoded ? "there is not enough memory to read it" : "its payload is not base64";
    out->payload = out->message + out->message_size - out->payload_size;
    return NULL;
}

// A keyid is an unsigned hint, so it is not read. Signatures of other algorithms are passed over.
static const char *signatures_parse(const json_t *list, attest_envelope *out) {
    if (!json_is_array(list))
        return "it has no list of signatures";
    if (json_array_size(list) > ATTEST_SIGNATURES_LIMIT)
        return "it has too many signatures";
    for (size_t i = 0; i < json_array_size(list); i++) {
        size_t size;
        if (base64_decode(json_object_get(json_array_get(list, i), "sig"),
                          out->signatures[out->signature_count], ATTEST_SIGNATURE_SIZE, &size) &&
            size == ATTEST_SIGNATURE_SIZE)
            out->signature_count++;
    }
    return NULL;
}

const char *attest_envelope_parse(const char *text, size_t size, attest_envelope *out) {
    *out = (attest_envelope){0};
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (size == mark)
        return "it is empty";
    json_error_t error;
    json_auto_t *envelope = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!envelope)
        return json_error_code(&error) == json_error_duplicate_key ? "it repeats a key"
                                                                   : "it is not JSON in UTF-8";
    const char *type = json_string_value(json_object_get(envelope, "payloadType"));
    if (!type)
        return "it has no payloadType, so it is no DSSE envelope";
    if (strcmp(type, ATTEST_PAYLOAD_TYPE) != 0)
        return "its payloadType is not " ATTEST_PAYLOAD_TYPE;
    const char *fault = signatures_parse(json_object_get(envelope, "signatures"), out);
    return fault ? fault : payload_parse(json_object_get(envelope, "payload"), out);
}

int attest_envelope_check(const attest_envelope *self, const attest_public_key *key) {
    for (size_t i = 0; i < self->signature_count && sodium_init() >= 0; i++) {
        if (crypto_sign_verify_detached(self->signatures[i], (const unsigned char *)self->message,
                                        self->message_size, key->bytes) == 0)
            return 0;
    }
    return -EBADMSG;
}

void attest_envelope_clear(attest_envelope *self) {
    free(self->message);
    *self = (attest_envelope){0};
}
