#include "engine/declaration/scan_rules.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static const char *member_text(const json_t *entry, const char *key) {
    return json_string_value(json_object_get(entry, key));
}

scan_rule scan_rule_of(const json_t *entry) {
    const char *description = member_text(entry, "description");
    scan_rule rule = {
        .name = member_text(entry, "name"),
        .description = description ? description : "a match of the host's own rule",
        .pattern = member_text(entry, "pattern"),
        .filter = member_text(entry, "pattern"),
        .unless = member_text(entry, "unless"),
        .entropy = json_number_value(json_object_get(entry, "entropy")),
        .confidence = CONFIDENCE_HIGH,
    };
    (void)confidence_parse(member_text(entry, "confidence"), &rule.confidence);
    return rule;
}

static bool name_is_built_in(const char *name) {
    for (size_t i = 0; i < built_in_rules.count; i++) {
        if (text_equal(built_in_rules.rules[i].name, name))
            return true;
    }
    return false;
}

static bool name_is_among(const json_t *entries, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (text_equal(member_text(json_array_get(entries, i), "name"), name))
            return true;
    }
    return false;
}

static int rule_refuse(const char *name, const char *key, const char *cause, failure *why) {
    return failure_set(why, -EINVAL, "\"scan.rules\": the rule \"%s\" has a bad \"%s\": %s", name,
                       key, cause);
}

// The message leaves the pattern out, since it may spell out a secret.
static int pattern_check(const char *name, const char *key, const char *pattern, failure *why) {
    failure cause;
    pcre2_code *code;
    int r = rule_pattern_compile(pattern, &code, &cause);
    if (r < 0)
        return r == -EINVAL ? rule_refuse(name, key, cause.text, why) : r;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    r = match ? pcre2_match(code, (PCRE2_SPTR) "", 0, 0, 0, match, NULL) : PCRE2_ERROR_NOMEMORY;
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    if (r == PCRE2_ERROR_NOMEMORY)
        return -ENOMEM;
    if (strchr(pattern, '\b'))
        return rule_refuse(name, key, "JSON reads \\b as a backspace; write \\\\b", why);
    return r >= 0 ? rule_refuse(name, key, "it matches the empty text", why) : 0;
}

static int rule_check(const json_t *entries, size_t index, failure *why) {
    scan_rule rule = scan_rule_of(json_array_get(entries, index));
    if (name_is_built_in(rule.name))
        return rule_refuse(rule.name, "name", "a built-in rule has it", why);
    if (name_is_among(entries, index, rule.name))
        return rule_refuse(rule.name, "name", "an earlier rule has it", why);
    if (rule.entropy < 0 || rule.entropy > 8)
        return rule_refuse(rule.name, "entropy", "it must be from 0 to 8 bits per byte", why);
    int r = pattern_check(rule.name, "pattern", rule.pattern, why);
    return r < 0 || !rule.unless ? r : pattern_check(rule.name, "unless", rule.unless, why);
}

int scan_rules_check(const json_t *section, failure *why) {
    const json_t *entries = json_object_get(section, "rules"), *item;
    size_t i, count = json_array_size(entries);
    for (i = 0; i < count; i++) {
        int r = rule_check(entries, i, why);
        if (r < 0)
            return r;
    }
    json_array_foreach(json_object_get(section, "disable"), i, item) {
        const char *name = json_string_value(item);
        if (!name_is_built_in(name) && !name_is_among(entries, count, name))
            return failure_set(why, -EINVAL,
                               "\"scan.disable\": there is no rule \"%s\"; `isolation scan "
                               "--rules` lists them",
                               name);
    }
    return 0;
}
