#include "attest/key.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sodium.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RAW_SIZE = 32,
    DER_LIMIT = 48,
    PRIVATE_PEM_LIMIT = 2048
};

struct attest_key {
    attest_public_key public;
    unsigned char secret[crypto_sign_SECRETKEYBYTES]; // starts with the seed
    char pem[PRIVATE_PEM_LIMIT];                      // so that the text is in locked memory too
};

// An Ed25519 key's DER is a fixed prefix and 32 bytes, and fits on one line of PEM.
typedef struct {
    const char *begin, *end, *prefix;
    size_t prefix_size;
} pem_form;

static const pem_form private_form = {
    "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----",
    "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20", 16};
static const pem_form public_form = {"-----BEGIN PUBLIC KEY-----", "-----END PUBLIC KEY-----",
                                     "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00", 12};

static void pem_write(const pem_form *form, const unsigned char raw[RAW_SIZE], char *pem,
                      size_t size) {
    unsigned char der[DER_LIMIT];
    char line[sodium_base64_ENCODED_LEN(DER_LIMIT, sodium_base64_VARIANT_ORIGINAL)];
    memcpy(der, form->prefix, form->prefix_size);
    memcpy(der + form->prefix_size, raw, RAW_SIZE);
    sodium_bin2base64(line, sizeof line, der, form->prefix_size + RAW_SIZE,
                      sodium_base64_VARIANT_ORIGINAL);
    (void)snprintf(pem, size, "%s\n%s\n%s\n", form->begin, line, form->end);
    sodium_memzero(der, sizeof der);
    sodium_memzero(line, sizeof line);
}

static int pem_read(const pem_form *form, const char *pem, size_t size,
                    unsigned char raw[RAW_SIZE]) {
    const char *text = size > 0 ? memmem(pem, size, form->begin, strlen(form->begin)) : NULL;
    if (!text)
        return -EBADMSG;
    text += strlen(form->begin);
    const char *end = memmem(text, size - (size_t)(text - pem), form->end, strlen(form->end));
    unsigned char der[DER_LIMIT];
    size_t der_size = 0;
    int r = -EBADMSG;
    if (end &&
        sodium_base642bin(der, sizeof der, text, (size_t)(end - text), " \t\r\n", &der_size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) == 0 &&
        der_size == form->prefix_size + RAW_SIZE &&
        memcmp(der, form->prefix, form->prefix_size) == 0) {
        memcpy(raw, der + form->prefix_size, RAW_SIZE);
        r = 0;
    }
    sodium_memzero(der, sizeof der);
    return r;
}

// sodium_malloc gives pages of their own, locked and left out of core dumps.
static attest_key *key_allocate(void) {
    attest_key *key = sodium_init() < 0 ? NULL : sodium_malloc(sizeof *key);
#ifdef MADV_WIPEONFORK
    size_t offset = (uintptr_t)key % (size_t)sysconf(_SC_PAGESIZE);
    if (key && madvise((char *)key - offset, offset + sizeof *key, MADV_WIPEONFORK) < 0) {
        sodium_free(key);
        return NULL;
    }
#endif
    return key;
}

static int key_finish(attest_key *key, int error, attest_key **out) {
    if (error < 0) {
        attest_key_free(key);
        return error;
    }
    sodium_memzero(key->pem, sizeof key->pem);
    *out = key;
    return 0;
}

static int parent_sync(char *path) {
    int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int r = fsync(fd) < 0 ? -errno : 0;
    close(fd);
    return r;
}

// The name appears only once the content is whole, so that a crash leaves no damaged key.
static int file_create(const char *path, const char *text) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return -ENAMETOOLONG;
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int r = 0;
    ssize_t written = write(fd, text, strlen(text));
    if (written != (ssize_t)strlen(text))
        r = written < 0 ? -errno : -ENOSPC;
    else if (fsync(fd) < 0 || link(draft, path) < 0)
        r = -errno;
    close(fd);
    unlink(draft);
    return r < 0 ? r : parent_sync(draft);
}

int attest_key_create(const char *path, attest_key **out) {
    attest_key *key = key_allocate();
    if (!key)
        return -ENOMEM;
    crypto_sign_keypair(key->public.bytes, key->secret);
    pem_write(&private_form, key->secret, key->pem, sizeof key->pem);
    return key_finish(key, file_create(path, key->pem), out);
}

static int key_read(attest_key *key, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    unsigned char seed[RAW_SIZE];
    ssize_t size = read(fd, key->pem, sizeof key->pem);
    int r = size < 0 ? -errno : pem_read(&private_form, key->pem, (size_t)size, seed);
    close(fd);
    if (r == 0)
        crypto_sign_seed_keypair(key->public.bytes, key->secret, seed);
    sodium_memzero(seed, sizeof seed);
    return r;
}

int attest_key_load(const char *path, attest_key **out) {
    attest_key *key = key_allocate();
    return key ? key_finish(key, key_read(key, path), out) : -ENOMEM;
}

void attest_key_free(attest_key *key) {
    sodium_free(key);
}

const attest_public_key *attest_key_public(const attest_key *key) {
    return &key->public;
}

int attest_key_sign(const attest_key *key, const void *message, size_t size,
                    unsigned char signature[ATTEST_SIGNATURE_SIZE]) {
    return crypto_sign_detached(signature, NULL, message, size, key->secret) == 0 ? 0 : -EIO;
}

int attest_public_key_parse(const char *pem, size_t size, attest_public_key *out) {
    return pem_read(&public_form, pem, size, out->bytes);
}

void attest_public_key_pem(const attest_public_key *key, char pem[ATTEST_PUBLIC_PEM_SIZE]) {
    pem_write(&public_form, key->bytes, pem, ATTEST_PUBLIC_PEM_SIZE);
}

void attest_public_key_id(const attest_public_key *key, char id[ATTEST_KEY_ID_SIZE]) {
    // RFC 8709: the type and the key, each after its length.
    static const unsigned char header[] = "\0\0\0\x0bssh-ed25519\0\0\0\x20";
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, header, sizeof header - 1);
    crypto_hash_sha256_update(&state, key->bytes, sizeof key->bytes);
    crypto_hash_sha256_final(&state, digest);
    char *end = stpcpy(id, "SHA256:");
    sodium_bin2base64(end, ATTEST_KEY_ID_SIZE - (size_t)(end - id), digest, sizeof digest,
                      sodium_base64_VARIANT_ORIGINAL_NO_PADDING);
}
