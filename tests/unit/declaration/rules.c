#include "engine/host/rules.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "tests/unit/suite.h"

static char user[] = "agent", uid[] = "999", group[] = "isolation";
static const identity agent = {{(char *[]){user, uid, NULL}, 2, 3},
                               {(char *[]){group, NULL}, 1, 2}};

static const struct {
    bool (*grants)(char *, const identity *);
    const char *text;
    bool expected;
} rules[] = {
    {doas_permits, "permit agent", true},
    {doas_permits, "deny bob\r\npermit nopass :isolation cmd ls\r\n", true},
    {doas_permits, "permit setenv{ A=\"}\" B } keepenv \\\n \"999\" as root", true},
    {doas_permits, "permit alice as agent", false},
    {doas_permits, "# permit agent\npermit agents\ndeny agent #", false},
    {doas_permits, "permit setenv { agent } bob", false},
    {polkit_names, "if (subject.user == \"agent\")", true},
    {polkit_names, "subject.isInGroup('isolation')", true},
    {polkit_names, "return [\"unix-group:isolation\"];", true},
    {polkit_names, "[x]\r\nIdentity=unix-user:bob;unix-user:ag*\r\n", true},
    {polkit_names, "Identity=unix-user:agents;unix-group:agent;unix-user:*", false},
    {polkit_names, "// \"agent\"\n# unix-user:agent\naction.id == \"org.agent\"", false},
};

START_TEST(rule_is_read) {
    auto_free char *text = strdup(rules[_i].text);
    ck_assert_msg(rules[_i].grants(text, &agent) == rules[_i].expected, "%s", rules[_i].text);
}

START_TEST(sudoers_includes_are_found) {
    char text[] =
        "Defaults secure_path=\"/usr/sbin:/usr/bin\"\nDefaults env_keep += \"A\"\n"
        "# NOTAFTER\n%sudo ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n #include local";
    auto_strings strings paths = {0};
    ck_assert_int_eq(sudoers_includes(text, "/etc", &paths), 0);
    ck_assert_uint_eq(paths.count, 2);
    ck_assert_str_eq(paths.items[0], "/etc/sudoers.d");
    ck_assert_str_eq(paths.items[1], "/etc/local");
}

static const char *const varying[] = {
    "@include /etc/sudoers.%h", "agent ALL = NOTBEFORE=2030010100Z ALL",
    "+staff ALL = ALL",         "#999 192.0.2.0/24 = ALL",
    "agent 2001:db8::1 = ALL",  "%:staff ALL = ALL",
};

START_TEST(sudoers_that_varies_is_not_remembered) {
    auto_free char *text = strdup(varying[_i]);
    auto_strings strings paths = {0};
    ck_assert_int_eq(sudoers_includes(text, "/etc", &paths), -ENOTSUP);
}

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, rule_is_read, 0, COUNT_OF(rules));
    tcase_add_test(tests, sudoers_includes_are_found);
    tcase_add_loop_test(tests, sudoers_that_varies_is_not_remembered, 0, COUNT_OF(varying));
}
