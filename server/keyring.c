// A rotation writes the next key, then the chain, then the public key, and last renames the next
// key into place. The chain decides: a next key that it names is installed, and any other deleted.

#include "server/keyring.h"

#include <fcntl.h>
#include <stdio.h>

#include "attest/rotation.h"
#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/install/names.h"

enum {
    PUBLIC_FILE_MAX = 4096
};

static void key_release(attest_key **key) {
    attest_key_free(*key);
}
#define auto_key __attribute__((cleanup(key_release)))

static int trouble(failure *why, int error, const char *action, const char *path) {
    return error < 0 ? failure_set(why, error, "cannot %s %s: %s", action, path, strerror(-error))
                     : 0;
}

static int public_write(const keyring *self, const attest_key *key, failure *why) {
    char pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_pem(attest_key_public(key), pem);
    return trouble(why, file_replace(self->public_path, pem, strlen(pem), 0644), "write",
                   self->public_path);
}

int keyring_rotations(const keyring *self, json_t **out, failure *why) {
    auto_buffer buffer text = {0};
    int r = file_read(self->chain_path, ATTEST_CHAIN_SIZE_LIMIT, &text);
    if (r == -ENOENT)
        return (*out = json_array()) ? 0 : -ENOMEM;
    if (r == 0 && (r = attest_chain_parse(text.data, text.size, out)) < 0)
        return failure_set(why, r,
                           "%s is damaged, or from a later version. Restore it, or delete it and "
                           "give the verifiers %s anew",
                           self->chain_path, self->public_path);
    return trouble(why, r, "read", self->chain_path);
}

// 1 if the chain leads from the key in use to `next`.
static int next_is_named(const keyring *self, const attest_key *next, failure *why) {
    json_auto_t *rotations = NULL;
    attest_public_key latest = *attest_key_public(self->key);
    int r = keyring_rotations(self, &rotations, why);
    if (r < 0)
        return r;
    if ((r = attest_chain_follow(rotations, &latest)) < 0)
        return trouble(why, r, "follow", self->chain_path);
    return memcmp(&latest, attest_key_public(next), sizeof latest) == 0;
}

// Synced, so that the retired key does not come back after a power cut.
static int next_install(const keyring *self) {
    auto_free char *state = path_parent(self->private_path);
    auto_close int fd = state ? open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return fd < 0 || rename(self->next_path, self->private_path) < 0 || fsync(fd) < 0 ? last_error()
                                                                                      : 0;
}

static int rotation_settle(keyring *self, failure *why) {
    auto_key attest_key *next = NULL;
    int r = attest_key_load(self->next_path, &next);
    if (r < 0)
        return r == -ENOENT ? 0 : trouble(why, r, "read", self->next_path);
    if ((r = next_is_named(self, next, why)) < 0)
        return r;
    if (r == 0)
        return trouble(why, unlink(self->next_path) < 0 ? last_error() : 0, "delete",
                       self->next_path);
    attest_key_free(self->key);
    self->key = pointer_take(&next);
    r = public_write(self, self->key, why);
    return r < 0 ? r : trouble(why, next_install(self), "replace", self->private_path);
}

// Verifiers hold the public key, so a private key that is missing is never replaced.
static int private_open(keyring *self, failure *why) {
    int r = attest_key_load(self->private_path, &self->key);
    if (r == -ENOENT && access(self->public_path, F_OK) < 0 && errno == ENOENT)
        r = attest_key_create(self->private_path, &self->key);
    if (r == -ENOENT || r == -EBADMSG)
        return failure_set(
            why, r, "the host key %s is %s. Restore it, or delete it and %s to get a new one",
            self->private_path, r == -ENOENT ? "missing" : "damaged", self->public_path);
    return trouble(why, r, "open the host key", self->private_path);
}

static int public_open(const keyring *self, failure *why) {
    auto_buffer buffer stored = {0};
    int r = file_read(self->public_path, PUBLIC_FILE_MAX, &stored);
    if (r < 0)
        return r == -ENOENT ? public_write(self, self->key, why)
                            : trouble(why, r, "read", self->public_path);
    attest_public_key found;
    if (attest_public_key_parse(stored.data, stored.size, &found) == 0 &&
        memcmp(&found, attest_key_public(self->key), sizeof found) == 0)
        return 0;
    return failure_set(why, -EBADMSG,
                       "%s does not belong to the host key; delete it to have it written again",
                       self->public_path);
}

int keyring_open(keyring *self, const locations *where, failure *why) {
    auto_free char *beside = path_parent(where->config);
    if (!beside || !(self->public_path = path_join(beside, PUBLIC_KEY_NAME)) ||
        !(self->chain_path = path_join(beside, ROTATIONS_NAME)) ||
        !(self->private_path = path_join(where->state, PRIVATE_KEY_NAME)) ||
        !(self->next_path = path_join(where->state, PRIVATE_KEY_NAME ".next")))
        return failure_set(why, -ENOMEM, "out of memory");
    int r = private_open(self, why);
    return r < 0 || (r = rotation_settle(self, why)) < 0 ? r : public_open(self, why);
}

void keyring_close(keyring *self) {
    attest_key_free(self->key);
    free(self->private_path);
    free(self->next_path);
    free(self->public_path);
    free(self->chain_path);
}

static int chain_extend(const keyring *self, json_t *rotations, const attest_key *next) {
    if (json_array_size(rotations) == ATTEST_CHAIN_LIMIT)
        json_array_remove(rotations, 0);
    json_t *rotation = attest_rotation_new(self->key, attest_key_public(next), time(NULL));
    json_auto_t *chain =
        json_array_append_new(rotations, rotation) < 0
            ? NULL
            : json_pack("{si sO}", "version", ATTEST_CHAIN_VERSION, "rotations", rotations);
    auto_free char *text = json_to_text(chain, JSON_INDENT(2));
    if (!text)
        return -ENOMEM;
    size_t size = strlen(text);
    text[size] = '\n';
    return file_replace(self->chain_path, text, size + 1, 0644);
}

int keyring_rotate(keyring *self, failure *why) {
    json_auto_t *rotations = NULL;
    auto_key attest_key *next = NULL;
    int r = rotation_settle(self, why);
    if (r < 0 || (r = keyring_rotations(self, &rotations, why)) < 0)
        return r;
    if ((r = attest_key_create(self->next_path, &next)) < 0)
        return trouble(why, r, "write", self->next_path);
    // A write that failed may have taken effect all the same.
    int written = chain_extend(self, rotations, next);
    r = rotation_settle(self, why);
    return written < 0 ? trouble(why, written, "write", self->chain_path) : r;
}
