#include "engine/claude/settings.h"

#include "engine/base/cleanup.h"
#include "tests/unit/suite.h"

static const char ours_text[] = "{\"sandbox.enabled\": true, \"permissions.deny\": [\"a\", \"b\"],"
                                " \"sandbox.network.allowedDomains\": [\"x\"]}";

static const char *const documents[] = {
    "{}",
    "{\"sandbox\": {}, \"permissions\": {\"deny\": []}}",
    "{\"sandbox\": 3, \"permissions\": null}",
    "{\"sandbox\": {\"enabled\": true, \"network\": {\"allowedDomains\": [\"y\"], \"z\": 1}}}",
    "{\"permissions\": {\"deny\": [\"c\", \"b\"], \"allow\": [\"d\"]}, \"model\": \"m\"}",
    "{\"permissions\": {\"deny\": \"a\"}, \"sandbox\": {\"enabled\": false, \"network\": []}}",
};

START_TEST(unmerging_gives_back_what_was_there) {
    json_auto_t *ours = json_loads(ours_text, 0, NULL),
                *before = json_loads(documents[_i], 0, NULL);
    json_auto_t *document = json_deep_copy(before);
    ck_assert_int_eq(settings_merge(document, ours), 0);
    const char *domain;
    ck_assert_int_eq(
        json_unpack(document, "{s{s{s[s!]}}}", "sandbox", "network", "allowedDomains", &domain), 0);
    ck_assert_str_eq(domain, "x");
    json_auto_t *again = json_deep_copy(document);
    ck_assert_int_eq(settings_merge(again, ours), 0);
    ck_assert(json_equal(again, document));
    ck_assert_int_eq(settings_unmerge(document, ours, before), 0);
    ck_assert(json_equal(document, before));
}
END_TEST

START_TEST(later_changes_stay) {
    json_auto_t *ours = json_loads(ours_text, 0, NULL), *before = json_object();
    json_auto_t *document = json_pack("{s{sb} s{s[sss]}}", "sandbox", "enabled", 0, "permissions",
                                      "deny", "a", "new", "b");
    json_auto_t *left =
        json_pack("{s{sb} s{s[s]}}", "sandbox", "enabled", 0, "permissions", "deny", "new");
    ck_assert_int_eq(settings_unmerge(document, ours, before), 0);
    ck_assert(json_equal(document, left));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, unmerging_gives_back_what_was_there, 0, COUNT_OF(documents));
    tcase_add_test(tests, later_changes_stay);
}
