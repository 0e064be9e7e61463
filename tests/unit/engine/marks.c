#include "engine/marks.h"
#include "tests/unit/suite.h"

enum {
    KEYS = 100000
};

static mark_key key_of(const marks *set, unsigned number) {
    return marks_key(set, &number, sizeof number);
}

START_TEST(only_what_is_renewed_outlives_two_ages) {
    marks *set = marks_new();
    unsigned wrong = 0;
    for (unsigned i = 0; i < KEYS; i++)
        wrong += marks_set(set, key_of(set, i), (mark){i % MARK_VALUE_MAX + 1, true}) != 0;
    marks_age(set);
    for (unsigned i = 0; i < KEYS; i += 3)
        wrong += marks_renew(set, key_of(set, i)).fresh;
    marks_age(set);
    for (unsigned i = 0; i < 2 * KEYS; i++) {
        bool kept = i < KEYS && i % 3 == 0;
        wrong += marks_get(set, key_of(set, i)).value != (kept ? i % MARK_VALUE_MAX + 1 : 0);
    }
    ck_assert_uint_eq(wrong, 0);
    marks_free(set);
}
END_TEST

START_TEST(a_stale_write_leaves_a_mark_fresh) {
    marks *set = marks_new();
    marks_set(set, key_of(set, 1), (mark){1, true});
    marks_set(set, key_of(set, 1), (mark){2, false});
    mark found = marks_get(set, key_of(set, 1));
    ck_assert(found.fresh && found.value == 2);
    marks_free(set);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, only_what_is_renewed_outlives_two_ages);
    tcase_add_test(tests, a_stale_write_leaves_a_mark_fresh);
}
