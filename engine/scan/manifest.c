#include "engine/scan/manifest.h"

#include "engine/base/cleanup.h"
#include "engine/base/list.h"
#include "engine/base/text.h"

enum {
    ENTRIES_MAX = 4 << 20,
    SUBJECTS_MAX = 1000
};

struct manifest_entry {
    char *name;
    char hex[2 * crypto_hash_sha256_BYTES + 1];
    bool clean;
};

static void entry_finish(struct manifest_entry *self, crypto_hash_sha256_state *digest) {
    unsigned char bytes[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(digest, bytes);
    sodium_bin2hex(self->hex, sizeof self->hex, bytes, sizeof bytes);
}

int manifest_add(manifest *self, const char *name, crypto_hash_sha256_state *digest, bool clean) {
    if (self->count == ENTRIES_MAX)
        return -EOVERFLOW;
    struct manifest_entry entry = {.clean = clean};
    if (array_reserve(&self->entries, &self->capacity, self->count + 1, sizeof entry) < 0 ||
        !(entry.name = strdup(name)))
        return -ENOMEM;
    entry_finish(&entry, digest);
    self->entries[self->count++] = entry;
    return 0;
}

static int entry_compare(const void *left, const void *right) {
    const struct manifest_entry *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->hex, b->hex);
}

// Paths that overlap meet a file twice, and in-toto wants each subject once.
static void entries_sort(manifest *self) {
    if (self->count == 0)
        return;
    qsort(self->entries, self->count, sizeof *self->entries, entry_compare);
    size_t kept = 1;
    for (size_t i = 1; i < self->count; i++) {
        if (entry_compare(&self->entries[kept - 1], &self->entries[i]) == 0)
            free(self->entries[i].name);
        else
            self->entries[kept++] = self->entries[i];
    }
    self->count = kept;
}

static int subject_add(json_t *subjects, const char *name, const char *hex) {
    return json_array_append_new(
        subjects, json_pack("{so s{ss}}", "name", text_json(name), "digest", "sha256", hex));
}

// Over what `sha256sum -z` prints for the files in the order of their names.
static struct manifest_entry manifest_total(const manifest *self) {
    crypto_hash_sha256_state digest;
    crypto_hash_sha256_init(&digest);
    for (size_t i = 0; i < self->count; i++) {
        const struct manifest_entry *entry = &self->entries[i];
        crypto_hash_sha256_update(&digest, (const void *)entry->hex, strlen(entry->hex));
        crypto_hash_sha256_update(&digest, (const void *)"  ", 2);
        crypto_hash_sha256_update(&digest, (const void *)entry->name, strlen(entry->name) + 1);
    }
    struct manifest_entry total = {0};
    entry_finish(&total, &digest);
    return total;
}

json_t *manifest_subjects(manifest *self) {
    entries_sort(self);
    json_auto_t *subjects = json_array();
    struct manifest_entry total = manifest_total(self);
    int r = subject_add(subjects, "manifest", total.hex);
    for (size_t i = 0; r == 0 && self->count <= SUBJECTS_MAX && i < self->count; i++) {
        if (self->entries[i].clean)
            r = subject_add(subjects, self->entries[i].name, self->entries[i].hex);
    }
    return r < 0 ? NULL : json_incref(subjects);
}

void manifest_clear(manifest *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->entries[i].name);
    free(self->entries);
    *self = (manifest){0};
}
