// Reading jj's views, which the agent can write.

#include "engine/shared/view.h"

#include <errno.h>
#include <string.h>

#include "tests/unit/random.h"
#include "tests/unit/suite.h"

static bytes text(const char *words) {
    return (bytes){words, strlen(words)};
}

static void entry_add(view *self, view_part part, const char *name, const char *target) {
    auto_buffer buffer entry = {0};
    ck_assert_int_eq(protobuf_append(&entry, 1, text(name)), 0);
    ck_assert_int_eq(protobuf_append(&entry, 2, text(target)), 0);
    ck_assert_int_eq(protobuf_append(&self->text, part, (bytes){entry.data, entry.size}), 0);
}

static bool view_has(const view *self, view_part part, const char *name, const char *target) {
    return bytes_equal(view_target(self, &(view_entry){part, .name = text(name)}), text(target));
}

START_TEST(a_name_is_found_in_its_own_part) {
    char long_name[300] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    auto_view view self = {0};
    entry_add(&self, VIEW_WORKSPACE, "main", "one");
    ck_assert_int_eq(buffer_append(&self.text, "\x60\x01", 2), 0); // a field that is a number
    entry_add(&self, VIEW_BOOKMARK, "main", "two");
    entry_add(&self, VIEW_BOOKMARK, long_name, "three");
    ck_assert_int_eq(view_parse(&self), 0);
    ck_assert(view_has(&self, VIEW_WORKSPACE, "main", "one"));
    ck_assert(view_has(&self, VIEW_BOOKMARK, "main", "two"));
    ck_assert(view_has(&self, VIEW_BOOKMARK, long_name, "three"));
    ck_assert(view_has(&self, VIEW_TAG, "main", ""));
}
END_TEST

// jj would take one of the two, and we might take the other.
START_TEST(a_name_that_is_there_twice_is_refused) {
    auto_view view self = {0};
    entry_add(&self, VIEW_WORKSPACE, "default", "one");
    if (_i)
        entry_add(&self, VIEW_WORKSPACE, "default", "two");
    else
        ck_assert_int_eq(protobuf_append(&self.text, 2, text("as older versions wrote it")), 0);
    ck_assert_int_eq(view_parse(&self), -EBADMSG);
}
END_TEST

// jj would merge the two.
START_TEST(a_name_with_two_targets_is_refused) {
    auto_view view self = {0};
    auto_buffer buffer entry = {0};
    ck_assert_int_eq(protobuf_append(&entry, 1, text("main")), 0);
    ck_assert_int_eq(protobuf_append(&entry, 2, text("the agent's")), 0);
    ck_assert_int_eq(protobuf_append(&entry, 2, text("as it was")), 0);
    ck_assert_int_eq(protobuf_append(&self.text, VIEW_BOOKMARK, (bytes){entry.data, entry.size}),
                     0);
    ck_assert_int_eq(view_parse(&self), -EBADMSG);
}
END_TEST

START_TEST(damage_never_leads_outside_the_text) {
    uint64_t seed = 4;
    unsigned refused = 0;
    for (int round = 0; round < 20000; round++) {
        auto_view view self = {0};
        entry_add(&self, VIEW_WORKSPACE, "default", "one");
        entry_add(&self, VIEW_BOOKMARK, "main", "two");
        for (unsigned n = random_below(&seed, 4); n > 0; n--)
            self.text.data[random_below(&seed, self.text.size)] = random_below(&seed, 256);
        self.text.size -= random_below(&seed, 3);
        refused += view_parse(&self) == -EBADMSG;
        for (size_t i = 0; i < self.count; i++) {
            bytes target = self.entries[i].target;
            ck_assert(target.data >= self.text.data &&
                      target.data + target.size <= self.text.data + self.text.size);
        }
    }
    ck_assert_uint_gt(refused, 1000);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, a_name_is_found_in_its_own_part);
    tcase_add_loop_test(tests, a_name_that_is_there_twice_is_refused, 0, 2);
    tcase_add_test(tests, a_name_with_two_targets_is_refused);
    tcase_add_test(tests, damage_never_leads_outside_the_text);
}
