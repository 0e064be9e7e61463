#include "cli/host_key.h"

#include <dirent.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/declaration/trust.h"

enum {
    PUBLIC_FILE_MOST = 4096
};

static int paths_find(const locations *where, host_key *self) {
    auto_free char *config = path_absolute(where->config);
    auto_free char *beside = config ? path_parent(config) : NULL;
    if (!beside || !(self->state = path_absolute(where->state)))
        return last_error();
    self->public_path = path_join(beside, PUBLIC_KEY_NAME);
    self->private_path = path_join(self->state, PRIVATE_KEY_NAME);
    return self->public_path && self->private_path ? 0 : -ENOMEM;
}

// 1, 0 or a negative errno.
static int directory_is_empty(const char *path) {
    DIR *directory = opendir(path);
    if (!directory)
        return last_error();
    const struct dirent *entry;
    errno = 0;
    do
        entry = readdir(directory);
    while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
    int r = entry ? 0 : errno ? last_error() : 1;
    closedir(directory);
    return r;
}

static int state_examine(const char *state, failure *why) {
    trust found;
    int r = trust_examine(state, &found);
    if (r == -ENOENT)
        return 0;
    if (r == 0 && found.flaw)
        return failure_set(why, -EPERM, "cannot keep the host key in %s: %s %s", state, found.path,
                           found.flaw);
    if (r == 0 && !S_ISDIR(found.status.st_mode))
        r = -ENOTDIR;
    // Closing a directory that is in use, as after `--state /var/lib`, would break its users.
    if (r == 0 && (found.status.st_mode & 077) && (r = directory_is_empty(state)) == 0)
        return failure_set(why, -EPERM,
                           "%s is open to other users and not empty; give it mode 0700, or name a "
                           "new directory with --state",
                           state);
    return r < 0 ? failure_set(why, r, "cannot use %s for the state: %s", state, strerror(-r)) : 0;
}

static int private_examine(host_key *self, failure *why) {
    int r = attest_key_load(self->private_path, &self->key);
    self->kept = r == 0;
    if (r == -EBADMSG)
        return failure_set(why, r, "the host key %s is damaged; restore it, or delete it",
                           self->private_path);
    if (r < 0 && r != -ENOENT)
        return failure_set(why, r, "cannot read %s: %s", self->private_path, strerror(-r));
    return 0;
}

// Verifiers hold the public key, so it is never replaced by another.
static int public_examine(const host_key *self, failure *why) {
    auto_buffer buffer pem = {0};
    int r = file_read(self->public_path, PUBLIC_FILE_MOST, &pem);
    if (r == -ENOENT)
        return 0;
    if (r < 0)
        return failure_set(why, r, "cannot read %s: %s", self->public_path, strerror(-r));
    attest_public_key found;
    if (self->key && attest_public_key_parse(pem.data, pem.size, &found) == 0 &&
        memcmp(&found, attest_key_public(self->key), sizeof found) == 0)
        return 0;
    return failure_set(why, -EEXIST,
                       "%s exists, and its private key is not at %s; restore that key, or delete "
                       "the public one",
                       self->public_path, self->private_path);
}

int host_key_examine(const locations *where, host_key *self, failure *why) {
    int r = paths_find(where, self);
    if (r == 0)
        r = state_examine(self->state, why);
    if (r == 0)
        r = private_examine(self, why);
    return r < 0 ? r : public_examine(self, why);
}

int host_key_establish(host_key *self, failure *why) {
    int r = directory_ensure(self->state, 0700);
    if (r < 0)
        return failure_set(why, r, "cannot make %s: %s", self->state, strerror(-r));
    r = state_examine(self->state, why); // under /tmp, somebody else may have made it meanwhile
    if (r < 0)
        return r;
    r = chmod(self->state, 0700) < 0 ? last_error() : 0;
    if (r == 0 && !self->key)
        r = attest_key_create(self->private_path, &self->key);
    if (r < 0)
        return failure_set(why, r, "cannot write %s: %s", self->private_path, strerror(-r));
    char pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_pem(attest_key_public(self->key), pem);
    r = file_replace(self->public_path, pem, strlen(pem), 0644);
    return r < 0 ? failure_set(why, r, "cannot write %s: %s", self->public_path, strerror(-r)) : 0;
}

void host_key_clear(host_key *self) {
    free(self->state);
    free(self->private_path);
    free(self->public_path);
    attest_key_free(self->key);
    *self = (host_key){0};
}
