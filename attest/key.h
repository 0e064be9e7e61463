#pragma once
// Ed25519 host keys. Calls give 0 or a negative errno; -EBADMSG is text that is no such key.
// A private key is stored as PKCS#8 PEM and a public one as SPKI PEM (RFC 8410).

#include <stddef.h>

enum {
    ATTEST_KEY_ID_SIZE = 51,
    ATTEST_PUBLIC_PEM_SIZE = 128,
    ATTEST_SIGNATURE_SIZE = 64
};

typedef struct {
    unsigned char bytes[32];
} attest_public_key;

// A private key, in locked memory that reaches no core dump and no child.
typedef struct attest_key attest_key;

// Makes a key in a new file of mode 0600, or gives -EEXIST.
int attest_key_create(const char *path, attest_key **out);
int attest_key_load(const char *path, attest_key **out);
void attest_key_free(attest_key *key);
const attest_public_key *attest_key_public(const attest_key *key);
int attest_key_sign(const attest_key *key, const void *message, size_t size,
                    unsigned char signature[ATTEST_SIGNATURE_SIZE]);

int attest_public_key_parse(const char *pem, size_t size, attest_public_key *out);
void attest_public_key_pem(const attest_public_key *key, char pem[ATTEST_PUBLIC_PEM_SIZE]);
// OpenSSH's "SHA256:..." fingerprint.
void attest_public_key_id(const attest_public_key *key, char id[ATTEST_KEY_ID_SIZE]);
