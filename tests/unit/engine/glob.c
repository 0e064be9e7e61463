#include "engine/base/glob.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "tests/unit/suite.h"

#define ROOT "/home/testdata/dev"

static const struct {
    const char *pattern, *below_root;
    bool matches;
} cases[] = {
    {".env", "/.env", true},
    {".env", "/a/b/.env", true},
    {".env", "/a/.envrc", false},
    {"*.pem", "/a/.pem", true},
    {"*.pem", "/a.pem/b", false},
    {"id_[dr]sa", "/id_rsa", true},
    {".aws/credentials", "/x/.aws/credentials", true},
    {".aws/credentials", "/.aws/x/credentials", false},
    {"**/target", "/target", true},
    {"target/", "/a/target", true},
    {"./target", "/a/target", true},
    {"**/testdata/**", "/a/testdata/b/c.key", true},
    {"**/testdata/**", "/a/b/c.key", false},
    {"a/**/b/c", "/a/b/b/c", true},
    {"a/**/b/c", "/b/a/c", false},
    {ROOT "/a/*", "/a/b", true},
    {ROOT "/a/*", "/a/b/c", false},
    {"/a/b", "/a/b", false},
};

START_TEST(pattern_matches_as_documented) {
    globs set = {0};
    auto_free char *path = text_format(ROOT "%s", cases[_i].below_root);
    auto_free char *directory = path_parent(path);
    ck_assert_int_eq(globs_add(&set, cases[_i].pattern), 0);
    ck_assert_int_eq(globs_match(&set, directory, strlen(ROOT), path_name(path)) != NULL,
                     cases[_i].matches);
    globs_clear(&set);
}
END_TEST

START_TEST(empty_pattern_is_refused) {
    ck_assert_int_eq(globs_add(&(globs){0}, "/"), -EINVAL);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, pattern_matches_as_documented, 0, COUNT_OF(cases));
    tcase_add_test(tests, empty_pattern_is_refused);
}
