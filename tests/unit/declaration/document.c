#include "engine/declaration/document.h"

#include <regex.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/expression.h"
#include "engine/declaration/schema.h"
#include "tests/unit/suite.h"

#define WITH(keys) "{\"owner\": \"alice\", \"roots\": [\"~/dev\"], " keys "}"

static const char whole[] = WITH(
    "\"$schema\": \"x\", \"version\": 1, \"agent\": \"bot\", \"group\": \"shared\",\n"
    "\"members\": [], \"readers\": [\"custody\"], \"umask\": \"0027\",\n"
    "\"exclude\": [\"**/target\"], \"share\": [\"~/.nvm\"], \"vault\": [\"~/vault\"],\n"
    "\"integration_key\": \"~/.ssh/integration\", \"control\": {\"names\": [\"justfile\"]},\n"
    "\"secrets\": {\"names\": [\"*.tfvars\"], \"allow\": [\"**/testdata/**\"]},\n"
    "\"guard\": {\"interval\": 60.0, \"notify\": [\"/bin/page\"]},\n"
    "\"claude\": {\"scope\": \"host\", \"allowed_domains\": [\"a.org\"], \"share\": [\"~/s\"]},\n"
    "\"run\": {\"path\": [\"~/bin\"], \"env\": [\"KEY\"], \"set\": {\"HOME_2\": \"~/.r\"}},\n"
    "\"views\": {\"control\": {\"hide\": [\"env/skills\"]}, \"empty\": {}}");

static json_t *merge(const char *text) {
    json_t *merged = NULL;
    failure why = {0};
    ck_assert_msg(document_merge(text, strlen(text), &merged, &why) == 0, "%s", why.text);
    return merged;
}

START_TEST(absent_keys_get_defaults) {
    json_auto_t *merged = merge(WITH("\"guard\": {}, \"views\": {\"v\": {}}"));
    ck_assert_str_eq(json_string_value(document_get(merged, "agent")), "agent");
    ck_assert_str_eq(json_string_value(document_get(merged, "claude.scope")), "agent");
    ck_assert_int_eq(json_integer_value(document_get(merged, "guard.interval")), 300);
    ck_assert(json_is_array(json_object_get(document_get(merged, "views.v"), "hide")));
}

START_TEST(host_lists_extend_the_catalog) {
    json_auto_t *merged = merge(whole);
    json_t *names = document_get(merged, "control.names");
    ck_assert_str_eq(json_string_value(json_array_get(names, 0)), ".git");
    ck_assert_str_eq(json_string_value(json_array_get(names, json_array_size(names) - 1)),
                     "justfile");
    ck_assert_int_eq(json_integer_value(document_get(merged, "guard.interval")), 60);
}

START_TEST(catalog_and_defaults_obey_the_schema) {
    json_auto_t *merged = merge(WITH("\"version\": 1"));
    json_auto_t *schema = json_loads(embedded_declaration_schema, JSON_REJECT_DUPLICATES, NULL);
    failure why = {0};
    ck_assert_ptr_nonnull(schema);
    ck_assert_msg(schema_validate(schema, merged, &why) == 0, "%s", why.text);
}

START_TEST(mark_and_line_ends_change_nothing) {
    json_auto_t *plain = merge(WITH("\"agent\": \"bot\""));
    json_auto_t *saved = merge("\xef\xbb\xbf" WITH("\r\n\"agent\": \"bot\"\r\n") "\r\n");
    ck_assert(json_equal(plain, saved));
}

static const struct {
    const char *text, *words;
} refusals[] = {
    {"", "line 1"},
    {"[]", "JSON object"},
    {WITH("\n\n// note"), "line 3"},
    {WITH("\n\"owner\": \"bob\""), "duplicate object key"},
    {"\xff\xfe{", "UTF-8"},
    {"{\"owner\": \"alice\"}", "\"roots\" is required"},
    {"{\"owner\": \"alice\", \"roots\": []}", "\"roots\" must list at least 1"},
    {WITH("\"Vaults\": []"), "did you mean \"vault\""},
    {WITH("\"secrets\": {\"alow\": []}"), "\"secrets.alow\"; did you mean \"allow\""},
    {WITH("\"views\": {\"v\": {\"hid\": []}}"), "\"views.v.hid\""},
    {WITH("\"umask\": 22"), "\"umask\" must be of type string, not integer"},
    {WITH("\"umask\": \"088\""), "octal"},
    {WITH("\"version\": 2"), "\"version\" must be one of [1]"},
    {WITH("\"agent\": \"a23456789012345678901234567890123\""), "at most 32"},
    {WITH("\"agent\": \"-o\""), "valid account name"},
    {WITH("\"agent\": \"bot\\n\""), "valid account name"},
    {WITH("\"share\": [\"/a\", \"bin\"]"), "\"share[1]\" is \"bin\", but must be an absolute"},
    {WITH("\"vault\": [\"~bob/v\"]"), "absolute"},
    {WITH("\"vault\": [\"~/v \"]"), "space"},
    {WITH("\"exclude\": [\"!keep\"]"), "\"exclude[0]\""},
    {WITH("\"guard\": {\"interval\": 0}"), "at least 1"},
    {WITH("\"run\": {\"set\": {\"A=B\": \"\"}}"), "environment variable"},
};

START_TEST(refusal_names_the_cause) {
    json_t *merged = NULL;
    failure why = {0};
    const char *text = refusals[_i].text;
    ck_assert_int_eq(document_merge(text, strlen(text), &merged, &why), -EINVAL);
    ck_assert_msg(strstr(why.text, refusals[_i].words), "%s", why.text);
}

START_TEST(mutants_are_refused_or_valid) {
    static const char bytes[] = "{}[]\",:\\/~ 01aZ\n\xff";
    json_auto_t *schema = json_loads(embedded_declaration_schema, 0, NULL);
    unsigned seed = 1, accepted = 0, refused = 0;
    for (int round = 0; round < 1000; round++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof whole);
        for (int edits = 1 + rand_r(&seed) % 2; edits > 0; edits--) {
            size_t at = rand_r(&seed) % strlen(whole);
            text[at] = bytes[rand_r(&seed) % sizeof bytes];
        }
        json_auto_t *merged = NULL;
        failure why = {0};
        int r = document_merge(text, strlen(whole), &merged, &why);
        ck_assert_msg(r == 0 ? schema_validate(schema, merged, &why) == 0
                             : r == -EINVAL && why.text[0],
                      "round %d: %s", round, why.text);
        ++*(r == 0 ? &accepted : &refused);
    }
    ck_assert(accepted > 10 && refused > 10);
}

START_TEST(schema_patterns_mean_what_posix_says) {
    static const char key[] = "\"pattern\": \"", bytes[] = "~/ !.-_@007aZ\xc3";
    unsigned seed = 1, patterns = 0;
    for (const char *at = embedded_declaration_schema; (at = strstr(at, key)); patterns++) {
        at += strlen(key);
        auto_free char *pattern = strndup(at, strcspn(at, "\""));
        regex_t compiled;
        ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
        for (int round = 0; round < 5000; round++) {
            char text[6] = {0};
            for (int i = 0; i < round % 6; i++)
                text[i] = bytes[rand_r(&seed) % strlen(bytes)];
            if (expression_matches(pattern, text) != (regexec(&compiled, text, 0, NULL, 0) == 0))
                ck_abort_msg("%s on \"%s\"", pattern, text);
        }
        regfree(&compiled);
    }
    ck_assert_uint_gt(patterns, 5);
}

void suite_fill(TCase *tests) {
    tcase_add_test(tests, schema_patterns_mean_what_posix_says);
    tcase_add_test(tests, absent_keys_get_defaults);
    tcase_add_test(tests, host_lists_extend_the_catalog);
    tcase_add_test(tests, catalog_and_defaults_obey_the_schema);
    tcase_add_test(tests, mark_and_line_ends_change_nothing);
    tcase_add_loop_test(tests, refusal_names_the_cause, 0, COUNT_OF(refusals));
    tcase_add_test(tests, mutants_are_refused_or_valid);
}
