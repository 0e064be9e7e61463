#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/workspace/control.h"
#include "tests/unit/suite.h"

static char state[] = "/tmp/lanes.XXXXXX";
static char *record;
static failure why;

static void state_make(void) {
    memcpy(strchr(state, '.'), ".XXXXXX", sizeof ".XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(state));
    record = path_join(state, "lanes.json");
}

static void state_remove(void) {
    unlink(record);
    free(record);
    ck_assert_int_eq(rmdir(state), 0);
}

static lane lane_at(const char *path) {
    return (lane){.kind = &borrowed_lane_kind,
                  .name = strdup("fix"),
                  .repository = strdup("/r/\xff\\x41"),
                  .git_dir = strdup("/r/.git"),
                  .path = strdup(path)};
}

START_TEST(the_record_keeps_each_lane_once) {
    auto_lane lane first = lane_at("/l/1"), second = lane_at("/l/2");
    ck_assert_int_eq(lane_record_put(state, &first, &why), 0);
    ck_assert_int_eq(lane_record_put(state, &second, &why), 0);
    second.ready = true;
    second.facts = json_pack("{si}", "own", 7);
    ck_assert(object_id_parse("4b825dc642cb6eb9a060e54bf8d69288fbee4904\n", &second.base));
    ck_assert_int_eq(lane_record_put(state, &second, &why), 0);
    ck_assert_int_eq(lane_record_remove(state, &first, &why), 0);

    auto_lanes lane_list all = {0};
    ck_assert_int_eq(lane_record_list(state, &all, &why), 0);
    ck_assert_uint_eq(all.count, 1);
    ck_assert_str_eq(all.items->repository, second.repository);
    ck_assert_str_eq(all.items->base.hex, second.base.hex);
    ck_assert(all.items->ready && !all.items->follows &&
              json_equal(all.items->facts, second.facts));
}
END_TEST

START_TEST(a_record_that_cannot_be_read_is_not_overwritten) {
    static const char *const cases[][2] = {{"{\"version\": 2, \"lanes\": []}", "later version"},
                                           {"{\"version\": 1, \"la", "damaged"}};
    auto_lane lane one = lane_at("/l/1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(file_replace(record, cases[i][0], strlen(cases[i][0]), 0600), 0);
        ck_assert_int_lt(lane_record_put(state, &one, &why), 0);
        ck_assert_ptr_nonnull(strstr(why.text, cases[i][1]));
        auto_buffer buffer text = {0};
        ck_assert_int_eq(file_read(record, 100, &text), 0);
        ck_assert_str_eq(text.data, cases[i][0]);
    }
}
END_TEST

START_TEST(names_suit_git_and_the_file_system) {
    static const char *const good[] = {"a", "fix-12", "v1.2_b"};
    static const char *const bad[] = {"", ".a", "-a", "a/b", "a..b", "a.", "a.lock", "a@", "HEAD"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ck_assert_msg(lane_name_valid(good[i]), "%s", good[i]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!lane_name_valid(bad[i]), "%s", bad[i]);
}
END_TEST

START_TEST(what_is_pointed_to_is_control) {
    static const char *const targets[] = {"../a//./hooks/", "/r/b", "../../../../c", "..", "/rr/d"};
    auto_strings strings pointed = {0};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        ck_assert_int_eq(pointed_add(&pointed, "/r", "/r/.git", targets[i]), 0);
    ck_assert_uint_eq(pointed.count, 2);
    const globs none = {0};
    ck_assert(path_is_control(&none, "/r", &pointed, "a/hooks/pre-commit"));
    ck_assert(path_is_control(&none, "/r", &pointed, "a"));
    ck_assert(path_is_control(&none, "/r", &pointed, "b"));
    ck_assert(!path_is_control(&none, "/r", &pointed, "a/hooks2"));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_checked_fixture(tests, state_make, state_remove);
    tcase_add_test(tests, the_record_keeps_each_lane_once);
    tcase_add_test(tests, a_record_that_cannot_be_read_is_not_overwritten);
    tcase_add_test(tests, names_suit_git_and_the_file_system);
    tcase_add_test(tests, what_is_pointed_to_is_control);
}
