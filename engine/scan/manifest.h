#pragma once
// The digests that bind a signed scan to the bytes that it read.

#include <jansson.h>
#include <sodium.h>
#include <stdbool.h>

typedef struct {
    struct manifest_entry *entries;
    size_t count, capacity;
} manifest;

// Unless the file is `clean` its own digest is never shown: it may hold nothing but the secret.
int manifest_add(manifest *self, const char *name, crypto_hash_sha256_state *digest, bool clean);
// in-toto subjects: one for all the files together, then each clean one unless they are many.
json_t *manifest_subjects(manifest *self);
void manifest_clear(manifest *self);
