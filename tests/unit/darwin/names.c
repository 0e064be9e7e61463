#include "engine/base/cleanup.h"
#include "engine/base/glob.h"
#include "engine/platform/traits.h"
#include "tests/unit/suite.h"

static const struct {
    const char *pattern, *directory, *name;
    bool matches;
} cases[] = {
    {".env", "/r", ".Env", true},
    {".env.*", "/r", ".ENV.local", true},
    {"CLAUDE.md", "/r", "claude.MD", true},
    {".aws/credentials", "/r/.AWS", "Credentials", true},
    {".vscode", "/r", ".v\u017Fcode", true},        // a long s
    {"*.key", "/r", "a.\u212Aey", true},            // the Kelvin sign
    {".gitconfig", "/r", ".gitcon\uFB01g", true},   // a ligature
    {"cl\u00E9s/*", "/r/CLE\u0301S", "door", true}, // composed, and not
    {"cle\u0301", "/r", "CL\u00C9", true},
    {"cl\u00E9", "/r", "cle", false},
    {".env", "/r", ".envy", false},
    {"*.pem", "/r", "\xFF.pem", true},
};

START_TEST(patterns_match_every_spelling_that_apfs_takes_for_the_name) {
    globs set = {0};
    ck_assert_int_eq(globs_add(&set, cases[_i].pattern), 0);
    ck_assert_int_eq(globs_match(&set, cases[_i].directory, 2, cases[_i].name) != NULL,
                     cases[_i].matches);
    globs_clear(&set);
}
END_TEST

START_TEST(the_end_of_the_longest_name_counts) {
    char name[NAME_BYTES_MAX + 1], *end = name;
    for (int i = 0; i < 251; i++)
        end = stpcpy(end, "\uD55C"); // three times as long when decomposed
    stpcpy(end, ".PEM");
    globs set = {0};
    ck_assert_int_eq(globs_add(&set, "*.pem"), 0);
    ck_assert_ptr_nonnull(globs_match(&set, "/r", 2, name));
    globs_clear(&set);
}
END_TEST

START_TEST(a_git_dir_is_known_in_any_case) {
    ck_assert(name_is(".GIT", ".git"));
    ck_assert(!name_is(".GITS", ".git"));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, patterns_match_every_spelling_that_apfs_takes_for_the_name, 0,
                        COUNT_OF(cases));
    tcase_add_test(tests, the_end_of_the_longest_name_counts);
    tcase_add_test(tests, a_git_dir_is_known_in_any_case);
}
