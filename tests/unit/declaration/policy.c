// These only read the machine's accounts, and need no more than its `nobody` and `daemon`.
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/load.h"
#include "engine/declaration/paths.h"
#include "engine/declaration/trust.h"
#include "tests/unit/suite.h"

#define AGENT "\"agent\": \"unit-agent\", "
#define ROOT "\"roots\": [\"/srv/unit\"]"

static int parse(const char *keys, policy **out, failure *why) {
    auto_free char *text =
        text_format("{\"owner\": \"nobody\", \"group\": \"unit-group\", %s}", keys);
    return policy_parse("/etc/host.json", text, strlen(text), out, why);
}

static policy *load(const char *keys) {
    policy *declared = NULL;
    failure why = {0};
    ck_assert_msg(parse(keys, &declared, &why) == 0, "%s", why.text);
    return declared;
}

static bool is_secret(const policy *declared, const char *name) {
    return globs_match(&declared->secret_names, "/r", 2, name) &&
           !globs_match(&declared->secret_exceptions, "/r", 2, name);
}

START_TEST(catalog_closes_secrets_and_not_source) {
    const char *secret[] = {".env",         ".env.local", "id_ed25519", "server.pem",
                            "cert-key.pem", "tls.key",    ".netrc"};
    const char *ordinary[] = {".env.example", ".env.test.sample", "credentials.py", "id_rsa.pub",
                              "cacert.pem",   "public_key.pem",   "env.c",          ".envrc"};
    auto_policy policy *declared = load(AGENT ROOT);
    for (size_t i = 0; i < COUNT_OF(secret); i++)
        ck_assert_msg(is_secret(declared, secret[i]), "%s", secret[i]);
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        ck_assert_msg(!is_secret(declared, ordinary[i]), "%s", ordinary[i]);
}

START_TEST(host_name_beats_catalog_exception) {
    auto_policy policy *declared = load(AGENT ROOT ", \"secrets\": {\"names\": [\"cert.pem\"]}");
    ck_assert(is_secret(declared, "cert.pem"));
    ck_assert(!is_secret(declared, "cacert.pem"));
}

START_TEST(nested_roots_and_shares_collapse) {
    auto_policy policy *declared =
        load(AGENT "\"roots\": [\"/srv/u/b\", \"/srv/u-2\", \"/srv//u/\", \"/srv/x/../u\"],"
                   "\"share\": [\"/srv/u/bin\", \"/opt/t/bin\", \"/opt/t\"],"
                   "\"vault\": [\"/srv/u/vault/\"]");
    ck_assert_uint_eq(declared->roots.count, 2);
    ck_assert_str_eq(declared->roots.items[0], "/srv/u");
    ck_assert_str_eq(declared->roots.items[1], "/srv/u-2");
    ck_assert_ptr_null(declared->roots.items[2]);
    ck_assert_uint_eq(declared->share.count, 1);
    ck_assert_str_eq(declared->share.items[0], "/opt/t");
    ck_assert_str_eq(declared->vault.items[0], "/srv/u/vault");
}

START_TEST(digest_follows_meaning) {
    auto_policy policy *first = load(AGENT ROOT);
    auto_policy policy *same = load(ROOT ",\n" AGENT "\"umask\": \"022\", \"$schema\": \"x\"");
    auto_policy policy *other = load(AGENT ROOT ", \"umask\": \"027\"");
    ck_assert_str_eq(first->digest, same->digest);
    ck_assert_str_ne(first->file_digest, same->file_digest);
    ck_assert_str_ne(first->digest, other->digest);
    ck_assert_uint_eq(other->umask, 027);
}

static const struct {
    const char *keys, *words;
} refusals[] = {
    {ROOT ", \"agent\": \"root\"", "is root"},
    {ROOT ", \"agent\": \"nobody\"", "is the owner"},
    {ROOT ", \"agent\": \"daemon\"", "system's own"},
    {AGENT ROOT ", \"readers\": [\"unit-agent\"]", "is the agent"},
    {AGENT ROOT ", \"members\": [\"unit-stranger\"]", "unknown user \"unit-stranger\""},
    {AGENT "\"roots\": [\"/\"]", "system directory"},
    {AGENT "\"roots\": [\"/tmp/\"]", "system directory"},
    {AGENT "\"roots\": [\"/srv/../etc/ssl\"]", "inside a system directory"},
    {AGENT "\"roots\": [\"/usr/local/src\"]", "inside a system directory"},
    {AGENT "\"roots\": [\"~/\"]", "owner's home"},
    {AGENT "\"roots\": [\"/home/unit-agent\"]", "agent's home"},
    {AGENT "\"roots\": [\"~/.ssh/x\"]", "inside the secret"},
    {AGENT ROOT ", \"vault\": [\"/srv/unit\"]", "inside the vault"},
    {AGENT ROOT ", \"share\": [\"~\"]", "owner's home"},
    {AGENT ROOT ", \"share\": [\"~/.aws\"]", "inside the secret"},
    {AGENT "\"roots\": [\"/opt/t/src\"], \"share\": [\"/opt/t\"]", "holds the root"},
    {AGENT ROOT ", \"exclude\": [\"/\"]", "names no file"},
};

START_TEST(contradiction_is_refused) {
    policy *declared = NULL;
    failure why = {0};
    ck_assert_int_eq(parse(refusals[_i].keys, &declared, &why), -EINVAL);
    ck_assert_msg(text_after(why.text, "/etc/host.json: ") && strstr(why.text, refusals[_i].words),
                  "%s", why.text);
}

START_TEST(missing_root_loads_but_fails_its_check) {
    auto_policy policy *declared = load(AGENT ROOT);
    failure why = {0};
    ck_assert_int_eq(policy_check_roots(declared, &why), -EINVAL);
    ck_assert_ptr_nonnull(strstr(why.text, "/srv/unit does not exist"));
}

START_TEST(home_is_literal_in_a_pattern) {
    globs patterns = {0};
    ck_assert_int_eq(pattern_add(&patterns, "~/dev/*.tmp", "/srv/a[b]"), 0);
    ck_assert(globs_match(&patterns, "/srv/a[b]/dev", 0, "x.tmp"));
    ck_assert(!globs_match(&patterns, "/srv/ab/dev", 0, "x.tmp"));
    globs_clear(&patterns);
}

START_TEST(pattern_follows_a_link) {
    globs patterns = {0};
    auto_free char *here = getcwd(NULL, 0);
    ck_assert_int_eq(pattern_add(&patterns, "~/cwd/**/out", "/proc/self"), 0);
    ck_assert(globs_match(&patterns, here, 0, "out"));
    ck_assert(!globs_match(&patterns, "/srv/unit", 0, "out"));
    globs_clear(&patterns);
}

START_TEST(trust_looks_at_the_whole_way) {
    char directory[] = "/tmp/isolation-trust-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(directory));
    auto_free char *link = path_join(directory, "link");
    trust direct, linked, sticky;
    int failed = chmod(directory, 0770) | symlink("/etc/passwd", link) |
                 trust_examine("/tmp/../etc/passwd", &direct) | trust_examine(link, &linked) |
                 trust_examine("/tmp", &sticky);
    ck_assert_int_eq(failed | unlink(link) | rmdir(directory), 0);
    ck_assert_ptr_null(direct.flaw);
    ck_assert_ptr_nonnull(linked.flaw);
    ck_assert_str_eq(linked.path, directory);
    ck_assert_ptr_nonnull(sticky.flaw);
}

void suite_fill(TCase *tests) {
    tcase_add_test(tests, catalog_closes_secrets_and_not_source);
    tcase_add_test(tests, host_name_beats_catalog_exception);
    tcase_add_test(tests, nested_roots_and_shares_collapse);
    tcase_add_test(tests, digest_follows_meaning);
    tcase_add_loop_test(tests, contradiction_is_refused, 0, COUNT_OF(refusals));
    tcase_add_test(tests, missing_root_loads_but_fails_its_check);
    tcase_add_test(tests, home_is_literal_in_a_pattern);
    tcase_add_test(tests, pattern_follows_a_link);
    tcase_add_test(tests, trust_looks_at_the_whole_way);
}
