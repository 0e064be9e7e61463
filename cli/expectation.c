#include "cli/expectation.h"

#include <ctype.h>

#include "attest/rotation.h"
#include "cli/report.h"
#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/install/names.h"

enum {
    KEY_FILE_MOST = 65536
};

const cli_option option_key = {
    .name = "key", .value = "PEM", .help = "a file with a public key to trust", .repeats = true};
const cli_option option_kind = {
    .name = "kind", .value = "KIND", .help = "the kind of report (witness)"};
const cli_option option_expected_nonce = {
    .name = "nonce", .value = "NONCE", .help = "the challenge that it must carry"};
const cli_option option_max_age = {
    .name = "max-age", .value = "AGE", .help = "how old it may be: seconds, or 90s, 5m, 2h, 1d"};
const cli_option option_covers = {
    .name = "covers", .value = "PATH", .help = "a path that must lie in a root", .repeats = true};
const cli_option option_policy = {
    .name = "policy", .value = "DIGEST", .help = "the digest that the declaration must have"};
const cli_option option_strict = {.name = "strict", .help = "fail on a warning too"};
const cli_option option_rotations = {
    .name = "rotations", .value = "FILE", .help = "trust each key's latest successor instead"};
const cli_option option_pinned = {.name = "pinned", .help = "follow no rotation of the key"};

static int key_read(const char *path, attest_public_key *out, failure *why) {
    auto_buffer buffer pem = {0};
    int r = file_read(path, KEY_FILE_MOST, &pem);
    if (r < 0 && r != -EFBIG)
        return failure_set(why, r, "cannot read the key %s: %s", path, strerror(-r));
    if (r < 0 || attest_public_key_parse(pem.data, pem.size, out) < 0)
        return failure_set(
            why, -EBADMSG,
            "%s is no Ed25519 public key in PEM form; use the host's " PUBLIC_KEY_NAME
            ", or what 'isolation key show' prints there",
            path);
    return 0;
}

static int keys_read(const invocation *call, expectation *self, failure *why) {
    auto_strings strings paths = {0};
    int r = option_values(call, &option_key, &paths);
    if (r < 0)
        return r;
    if (paths.count == 0)
        return failure_set(why, -EINVAL,
                           "verify needs --key PEM, such as the " PUBLIC_KEY_NAME " beside %s",
                           call->where.config);
    self->keys = calloc(paths.count, sizeof *self->keys);
    if (!self->keys)
        return -ENOMEM;
    for (size_t i = 0; r == 0 && i < paths.count; i++)
        r = key_read(paths.items[i], &self->keys[i], why);
    self->demands.keys = self->keys;
    self->demands.key_count = paths.count;
    return r;
}

static int covers_read(const invocation *call, expectation *self, failure *why) {
    int r = option_values(call, &option_covers, &self->covers);
    if (r < 0)
        return r;
    // The report may be another host's, so nothing here can say what a relative path means.
    strings_foreach(path, &self->covers) {
        if (path[0] != '/')
            return failure_set(why, -EINVAL, "--covers needs an absolute path, not '%s'", path);
    }
    self->demands.covers = (const char *const *)self->covers.items;
    self->demands.covers_count = self->covers.count;
    return 0;
}

int expectation_follow(expectation *self, const buffer *chain, const char *origin, failure *why) {
    json_auto_t *rotations = NULL;
    int r = attest_chain_parse(chain->data, chain->size, &rotations);
    for (size_t i = 0; r >= 0 && i < self->demands.key_count; i++) {
        r = attest_chain_follow(rotations, &self->keys[i]);
        self->rotated |= r > 0;
    }
    if (r == -EBADMSG)
        return failure_set(why, r,
                           "%s is no chain of rotations; use the host's " ROTATIONS_NAME
                           ", or what 'isolation key show --json' prints there",
                           origin);
    return r < 0 ? r : 0;
}

static int rotations_read(const invocation *call, expectation *self, failure *why) {
    const char *path = option_value(call, &option_rotations);
    if (!path)
        return 0;
    if (option_given(call, &option_pinned))
        return failure_set(why, -EINVAL, "give --rotations or --pinned, not both");
    auto_buffer buffer chain = {0};
    int r = file_read(path, ATTEST_CHAIN_SIZE_LIMIT, &chain);
    if (r < 0)
        return failure_set(why, r, "cannot read %s: %s", path, strerror(-r));
    return expectation_follow(self, &chain, path, why);
}

int expectation_read(const invocation *call, expectation *self, failure *why) {
    const char *kind = option_value(call, &option_kind);
    self->demands = (attest_expectation){
        .kind = kind ? kind : "witness",
        .nonce = option_value(call, &option_expected_nonce),
        .max_age = -1,
        .policy = option_value(call, &option_policy),
        .strict = option_given(call, &option_strict),
    };
    int r = report_check_nonce(self->demands.nonce, why);
    if (r == 0)
        r = option_seconds(call, &option_max_age, &self->demands.max_age, why);
    if (r == 0)
        r = covers_read(call, self, why);
    if (r == 0)
        r = keys_read(call, self, why);
    return r < 0 ? r : rotations_read(call, self, why);
}

void expectation_clear(expectation *self) {
    free(self->keys);
    strings_clear(&self->covers);
    *self = (expectation){0};
}
