#include "attest/rotation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/suite.h"

enum {
    KEYS = 4
};

static attest_key *keys[KEYS];
static json_t *chain;

static void chain_make(void) {
    char directory[] = "/tmp/isolation-rotation-XXXXXX";
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
    chain = json_array();
    for (int i = 0; i < KEYS; i++) {
        ck_assert(attest_key_create("key", &keys[i]) == 0 && unlink("key") == 0);
        if (i > 0)
            json_array_append_new(chain,
                                  attest_rotation_new(keys[i - 1], attest_key_public(keys[i]), 0));
    }
    ck_assert_int_eq(rmdir(directory), 0);
}

static void chain_free(void) {
    for (int i = 0; i < KEYS; i++)
        attest_key_free(keys[i]);
    json_decref(chain);
}

static void follow_check(int from, int result, int to) {
    attest_public_key key = *attest_key_public(keys[from]);
    ck_assert_int_eq(attest_chain_follow(chain, &key), result);
    ck_assert_mem_eq(&key, attest_key_public(keys[to]), sizeof key);
}

START_TEST(every_key_leads_to_the_latest) {
    follow_check(_i, KEYS - 1 - _i, KEYS - 1);
}
END_TEST

START_TEST(a_gap_ends_the_chain) {
    json_array_remove(chain, 1);
    follow_check(0, 1, 1);
}
END_TEST

START_TEST(a_retired_key_cannot_add_a_rotation) {
    json_array_append_new(chain, attest_rotation_new(keys[0], attest_key_public(keys[1]), 0));
    follow_check(0, KEYS - 1, KEYS - 1);
}
END_TEST

START_TEST(an_unreadable_entry_fails_and_changes_nothing) {
    json_array_set_new(chain, 1, _i ? json_object() : json_null());
    follow_check(0, -EBADMSG, 0);
}
END_TEST

START_TEST(a_chain_has_a_version_and_a_limit) {
    static const char good[] = "\xef\xbb\xbf{\"version\": 1, \"rotations\": []}\r\n";
    static const char later[] = "{\"version\": 2, \"rotations\": []}";
    json_auto_t *parsed = NULL;
    ck_assert_int_eq(attest_chain_parse(later, strlen(later), &parsed), -EBADMSG);
    ck_assert_int_eq(attest_chain_parse(good, strlen(good), &parsed), 0);
    while (json_array_size(chain) <= ATTEST_CHAIN_LIMIT)
        json_array_append(chain, json_array_get(chain, 0));
    follow_check(0, -EBADMSG, 0);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_checked_fixture(tests, chain_make, chain_free);
    tcase_add_loop_test(tests, every_key_leads_to_the_latest, 0, KEYS);
    tcase_add_test(tests, a_gap_ends_the_chain);
    tcase_add_test(tests, a_retired_key_cannot_add_a_rotation);
    tcase_add_loop_test(tests, an_unreadable_entry_fails_and_changes_nothing, 0, 2);
    tcase_add_test(tests, a_chain_has_a_version_and_a_limit);
}
