#include "engine/base/text.h"
#include "engine/base/cleanup.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

START_TEST(any_name_survives_json) {
    static const char alphabet[] = "\\x4fF\n\x1b\xff\xc3\xa9\xe2\x80\xed\xa0\xf4\x90/ ";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char name[12] = {0};
        for (unsigned i = 0, size = random_below(&seed, sizeof name); i < size; i++)
            name[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        json_auto_t *encoded = text_json(name);
        json_auto_t *checked = json_string(json_string_value(encoded));
        auto_free char *decoded = checked ? text_unescape(json_string_value(checked)) : NULL;
        if (!decoded || !text_equal(decoded, name))
            ck_abort_msg("round %d", round);
    }
}
END_TEST

START_TEST(plain_names_are_left_alone) {
    json_auto_t *encoded = text_json("caf\xc3\xa9\\n a\n");
    ck_assert_str_eq(json_string_value(encoded), "caf\xc3\xa9\\n a\n");
}
END_TEST

START_TEST(terminal_gets_no_controls) {
    // NOLINTNEXTLINE(misc-misleading-bidirectional)
    auto_free char *shown = text_printable("a\x1b[2J\n\xc2\x9b\xe2\x80\xae\xff\xc3\xa9");
    ck_assert_str_eq(shown, "a\\x1b[2J\\x0a\\xc2\\x9b\\xe2\\x80\\xae\\xff\xc3\xa9");
}
END_TEST

START_TEST(shell_words_are_quoted) {
    auto_free char *plain = text_shell_word("/a/b-c.d");
    auto_free char *odd = text_shell_word("it's $HOME");
    ck_assert_str_eq(plain, "/a/b-c.d");
    ck_assert_str_eq(odd, "'it'\\''s $HOME'");
}
END_TEST

START_TEST(below_goes_by_whole_names) {
    ck_assert_str_eq(path_below("/a/b/c", "/a"), "b/c");
    ck_assert_str_eq(path_below("/a", "/a"), "");
    ck_assert_str_eq(path_below("/a", "/"), "a");
    ck_assert_ptr_null(path_below("/ab", "/a"));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, any_name_survives_json);
    tcase_add_test(tests, plain_names_are_left_alone);
    tcase_add_test(tests, terminal_gets_no_controls);
    tcase_add_test(tests, shell_words_are_quoted);
    tcase_add_test(tests, below_goes_by_whole_names);
}
