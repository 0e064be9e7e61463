#include "engine/base/json_text.h"
#include "engine/base/cleanup.h"
#include "tests/unit/suite.h"

static const char sample[] = "{\"abcdefghijklm\\n\": [1, \"abcdefghijklmnopqrstuvwxyzabc\\u00e9\"],"
                             " \"b\": {\"c\": null, \"d\": \"\\\"\"}}";
static int until_failure;

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size) {
    return until_failure > 0 && --until_failure == 0 ? NULL : __real_malloc(size);
}

// Zero if the failure has happened.
static int failure_disarm(void) {
    int left = until_failure;
    until_failure = 0;
    return left;
}

// The padding moves each character in turn to where the lexer's buffer grows.
START_TEST(a_starved_parse_gives_nothing) {
    char text[sizeof sample + 32];
    int size = snprintf(text, sizeof text, "{\"%*s%s", _i, "", sample + 2);
    json_auto_t *whole = json_from_text(text, size, 0, NULL);
    ck_assert_ptr_nonnull(whole);
    for (int nth = 1, left = 0; left == 0; nth++) {
        until_failure = nth;
        json_auto_t *parsed = json_from_text(text, size, 0, NULL);
        left = failure_disarm();
        ck_assert(left ? json_equal(parsed, whole) : !parsed && errno == ENOMEM);
    }
}
END_TEST

START_TEST(a_starved_dump_gives_nothing) {
    json_auto_t *whole = json_from_text(sample, sizeof sample - 1, 0, NULL);
    auto_free char *expected = json_to_text(whole, JSON_SORT_KEYS);
    for (int nth = 1, left = 0; left == 0; nth++) {
        until_failure = nth;
        auto_free char *text = json_to_text(whole, JSON_SORT_KEYS);
        left = failure_disarm();
        ck_assert(left ? strcmp(text, expected) == 0 : !text && errno == ENOMEM);
    }
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, a_starved_parse_gives_nothing, 0, 32);
    tcase_add_test(tests, a_starved_dump_gives_nothing);
}
