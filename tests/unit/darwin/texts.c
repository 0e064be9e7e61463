#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/plist.h"
#include "engine/platform/darwin/view_profile.h"
#include "tests/unit/suite.h"

extern const char embedded_local_isolation_daemon_plist[];

START_TEST(a_property_list_gives_back_the_paths_that_it_was_given) {
    const plist_values values = {"/opt/R&D", "/a b/</string>", "/@SOCKET@", "/&amp;", 300};
    auto_free char *text = plist_fill(embedded_local_isolation_daemon_plist, &values);
    ck_assert_ptr_nonnull(strstr(text, "<string>/opt/R&amp;D/isolationd</string>"));
    ck_assert(plist_is_ours(text));
    ck_assert(!plist_is_ours("<plist/>"));

    auto_strings strings found = {0};
    ck_assert_int_eq(plist_locations(text, &found), 0);
    ck_assert_str_eq(found.items[0], values.config);
    ck_assert_str_eq(found.items[1], values.state);
    ck_assert_str_eq(found.items[2], values.socket);
    ck_assert_int_eq(plist_locations("<plist/>", &found), -EBADMSG);
}
END_TEST

START_TEST(a_profile_covers_the_path_and_its_parents_and_quotes_neither) {
    auto_strings strings targets = {0}, parameters = {0};
    auto_buffer buffer profile = {0};
    ck_assert_int_eq(strings_add(&targets, "/Users/a\"b/answers"), 0);
    ck_assert_int_eq(view_profile_make(&targets, &profile, &parameters), 0);

    const char *expected[] = {"P0", "/Users/a\"b/answers", "P1", "/Users", "P2", "/Users/a\"b"};
    ck_assert_uint_eq(parameters.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_str_eq(parameters.items[i], expected[i]);
    ck_assert_ptr_null(strstr(profile.data, "Users"));
    ck_assert_ptr_nonnull(strstr(profile.data, "(subpath (param \"P0\"))"));
    ck_assert_ptr_nonnull(strstr(profile.data, "unlink file-clone (literal (param \"P2\"))"));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, a_property_list_gives_back_the_paths_that_it_was_given);
    tcase_add_test(tests, a_profile_covers_the_path_and_its_parents_and_quotes_neither);
}
