#include "engine/declaration/policy.h"

#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/load.h"
#include "engine/declaration/paths.h"
#include "engine/declaration/scan_rules.h"
#include "engine/declaration/trust.h"
#include "engine/platform/volume.h"

enum {
    DECLARATION_MAX = 1 << 20
};

static void digest_write(const char *bytes, size_t size, char hex[DIGEST_HEX_SIZE]) {
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)bytes, size);
    sodium_bin2hex(hex, DIGEST_HEX_SIZE, digest, sizeof digest);
}

static int scan_load(policy *self, failure *why) {
    const json_t *section = document_get(self->merged, "scan");
    self->scan = json_to_text(section, JSON_COMPACT);
    return !self->scan ? -ENOMEM : scan_rules_check(section, why);
}

static int policy_fill(policy *self, const char *text, size_t size, failure *why) {
    int r = document_merge(text, size, &self->merged, why);
    if (r < 0)
        return r;
    auto_free char *merged = json_to_text(self->merged, JSON_COMPACT | JSON_SORT_KEYS);
    if (!merged)
        return -ENOMEM;
    digest_write(text, size, self->file_digest);
    digest_write(merged, strlen(merged), self->digest);
    self->umask = (mode_t)strtol(json_string_value(document_get(self->merged, "umask")), NULL, 8);
    if ((r = scan_load(self, why)) < 0)
        return r;
    r = actors_load(self, why);
    return r < 0 ? r : layout_load(self, why);
}

int policy_parse(const char *path, const char *text, size_t size, policy **out, failure *why) {
    failure cause = {0};
    auto_policy policy *self = calloc(1, sizeof *self);
    if (self) {
        atomic_init(&self->references, 1);
        self->path = strdup(path);
    }
    int r = self && self->path ? policy_fill(self, text, size, &cause) : -ENOMEM;
    if (r < 0)
        return failure_set(why, r, "%s: %s", path, cause.text[0] ? cause.text : strerror(-r));
    *out = pointer_take(&self);
    return 0;
}

int policy_check_place(const char *path, failure *why) {
    trust found;
    int r = trust_examine(path, &found);
    if (r == -ENOENT)
        return failure_set(why, r, "%s does not exist; `sudo isolation init ROOT` writes it", path);
    if (r < 0)
        return failure_set(why, r, "cannot read %s: %s", path, strerror(-r));
    if (!found.flaw)
        return S_ISREG(found.status.st_mode)
                   ? 0
                   : failure_set(why, -EINVAL, "%s is not a regular file", path);
    auto_free char *word = text_shell_word(found.path);
    if (!word)
        return failure_set(why, -ENOMEM, "cannot read %s: %s", path, strerror(ENOMEM));
    return failure_set(why, -EINVAL,
                       "%s must be writable by root alone, but %s %s; keep it under /etc, or run "
                       "`sudo %s %s`",
                       path, found.path, found.flaw, found.remedy, word);
}

int policy_load(const char *path, policy **out, failure *why) {
    auto_free char *absolute = path_absolute(path);
    if (!absolute) {
        int error = last_error();
        return failure_set(why, error, "cannot read %s: %s", path, strerror(-error));
    }
    int r = policy_check_place(absolute, why);
    if (r < 0)
        return r;
    auto_buffer buffer text = {0};
    r = file_read(absolute, DECLARATION_MAX, &text);
    if (r == -EFBIG)
        return failure_set(why, -EINVAL, "%s is larger than the limit of 1 MiB", absolute);
    if (r < 0)
        return failure_set(why, r, "cannot read %s: %s", absolute, strerror(-r));
    return policy_parse(absolute, text.data, text.size, out, why);
}

static int root_check(const policy *self, const char *root, failure *why) {
    struct stat status;
    int r = stat(root, &status) < 0   ? last_error()
            : S_ISDIR(status.st_mode) ? volume_check_acls(root)
                                      : -ENOTDIR;
    const char *cause = r == -ENOENT    ? "does not exist"
                        : r == -ENOTDIR ? "is not a directory"
                        : r == -ENOTSUP ? "lies on a file system without ACLs"
                                        : NULL;
    if (cause)
        return failure_set(why, -EINVAL, "%s: \"roots\": %s %s", self->path, root, cause);
    return r < 0 ? failure_set(why, r, "cannot examine the root %s: %s", root, strerror(-r)) : 0;
}

int policy_check_roots(const policy *self, failure *why) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < self->declared_roots.count; i++)
        r = root_check(self, self->declared_roots.items[i], why);
    return r;
}

bool policy_vaults(const policy *self, const char *path) {
    return paths_holding(&self->vault, path) ||
           (self->integration_key && text_equal(path, self->integration_key));
}

policy *policy_retain(policy *self) {
    atomic_fetch_add(&self->references, 1);
    return self;
}

static void policy_free(policy *self) {
    strings *lists[] = {&self->members, &self->readers, &self->declared_roots, &self->roots,
                        &self->share,   &self->vault,   &self->home_secrets,   &self->home_control};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_clear(lists[i]);
    globs *patterns[] = {&self->exclude, &self->secret_names, &self->secret_exceptions,
                         &self->secret_allow, &self->control_names};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        globs_clear(patterns[i]);
    json_decref(self->merged);
    account_clear(&self->owner);
    free(self->path);
    free(self->scan);
    free(self->agent);
    free(self->group);
    free(self->reader_uids);
    free(self->integration_key);
    free(self);
}

void policy_release(policy **self) {
    policy *released = pointer_take(self);
    if (released && atomic_fetch_sub(&released->references, 1) == 1)
        policy_free(released);
}
