// The recursion here follows the schema, which is ours, so input cannot deepen it.
// NOLINTBEGIN(misc-no-recursion)
#include "engine/declaration/schema.h"

#include <ctype.h>
#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/declaration/expression.h"

enum {
    KEY_COMPARED_MAX = 64
};

typedef struct {
    const json_t *schema, *node;
    const char *key; // such as "secrets.names[2]"
    failure *why;
} place;

static int value_check(place at, json_t *value);

static json_t *keyword(place at, const char *name) {
    json_t *own = json_object_get(at.node, name);
    const char *reference = json_string_value(json_object_get(at.node, "$ref"));
    if (own || !reference)
        return own;
    const json_t *definitions = json_object_get(at.schema, "$defs");
    return json_object_get(json_object_get(definitions, path_name(reference)), name);
}

static const json_t *member_node(place at, const char *name) {
    const json_t *known = json_object_get(keyword(at, "properties"), name);
    return known ? known : keyword(at, "additionalProperties");
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Levenshtein's, ignoring case.
static size_t edit_distance(const char *typed, const char *known) {
    size_t size = strnlen(known, KEY_COMPARED_MAX), costs[KEY_COMPARED_MAX + 1];
    for (size_t j = 0; j <= size; j++)
        costs[j] = j;
    for (size_t i = 0; typed[i] && i < KEY_COMPARED_MAX; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < size; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)typed[i]) != known[j]);
            diagonal = costs[j + 1];
            costs[j + 1] = least(replaced, least(costs[j], diagonal) + 1);
        }
    }
    return costs[size];
}

static int key_refuse(place at, const char *name, const char *key) {
    const char *known, *nearest = NULL;
    size_t best = 3 + strnlen(name, KEY_COMPARED_MAX) / 6;
    json_t *node;
    json_object_foreach(keyword(at, "properties"), known, node) {
        size_t distance = edit_distance(name, known);
        if (distance < best) {
            best = distance;
            nearest = known;
        }
    }
    if (!nearest)
        return failure_set(at.why, -EINVAL, "unknown key \"%s\"", key);
    return failure_set(at.why, -EINVAL, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest);
}

static char *member_key(place at, const char *name) {
    return text_format("%s%s%s", at.key, at.key[0] ? "." : "", name);
}

static int member_check(place at, const char *name, json_t *value) {
    auto_free char *key = member_key(at, name);
    json_auto_t *name_value = json_string(name);
    if (!key || !name_value)
        return -ENOMEM;
    const json_t *node = member_node(at, name);
    if (json_is_false(node))
        return key_refuse(at, name, key);
    int r = value_check((place){at.schema, keyword(at, "propertyNames"), key, at.why}, name_value);
    return r < 0 ? r : value_check((place){at.schema, node, key, at.why}, value);
}

// To JSON Schema, 300.0 is the integer 300.
static bool is_whole_real(const json_t *value) {
    double number = json_real_value(value);
    return json_is_real(value) && number > INT_MIN && number < INT_MAX && number == (int)number;
}

static int object_check(place at, json_t *object) {
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (is_whole_real(value) &&
            json_object_set_new(object, name, json_integer((int)json_real_value(value))) < 0)
            return -ENOMEM;
        int r = member_check(at, name, json_object_get(object, name));
        if (r < 0)
            return r;
    }
    size_t i;
    json_array_foreach(keyword(at, "required"), i, value) {
        if (json_object_get(object, json_string_value(value)))
            continue;
        auto_free char *key = member_key(at, json_string_value(value));
        return key ? failure_set(at.why, -EINVAL, "the key \"%s\" is required", key) : -ENOMEM;
    }
    return 0;
}

static int range_check(place at, json_int_t number, const char *low, const char *high,
                       const char *verb) {
    const json_t *minimum = keyword(at, low), *maximum = keyword(at, high);
    bool under = minimum && number < json_integer_value(minimum);
    if (!under && !(maximum && number > json_integer_value(maximum)))
        return 0;
    return failure_set(at.why, -EINVAL, "\"%s\" must %s at %s %lld, not %lld", at.key, verb,
                       under ? "least" : "most", json_integer_value(under ? minimum : maximum),
                       number);
}

static int array_check(place at, const json_t *array) {
    size_t count = json_array_size(array);
    int r = range_check(at, (json_int_t)count, "minItems", "maxItems", "list");
    for (size_t i = 0; r == 0 && i < count; i++) {
        auto_free char *key = text_format("%s[%zu]", at.key, i);
        place item = {at.schema, keyword(at, "items"), key, at.why};
        r = key ? value_check(item, json_array_get(array, i)) : -ENOMEM;
    }
    return r;
}

static int string_check(place at, const char *text) {
    const char *pattern = json_string_value(keyword(at, "pattern"));
    if (!pattern || expression_matches(pattern, text))
        return range_check(at, (json_int_t)strlen(text), "minLength", "maxLength",
                           "have a length of");
    return failure_set(at.why, -EINVAL, "\"%s\" is \"%.200s\", but must be %s", at.key, text,
                       json_string_value(keyword(at, "title")));
}

static int enum_check(place at, const json_t *value) {
    const json_t *choices = keyword(at, "enum"), *choice;
    if (!choices)
        return 0;
    size_t i;
    json_array_foreach(choices, i, choice) {
        if (json_equal(choice, value))
            return 0;
    }
    auto_free char *listed = json_to_text(choices, 0);
    return listed ? failure_set(at.why, -EINVAL, "\"%s\" must be one of %s", at.key, listed)
                  : -ENOMEM;
}

static int type_check(place at, const json_t *value) {
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    const char *wanted = json_string_value(keyword(at, "type")), *found = names[value->type];
    if (!wanted || text_equal(wanted, found) ||
        (json_is_integer(value) && text_equal(wanted, "number")))
        return 0;
    if (!at.key[0])
        return failure_set(at.why, -EINVAL, "it must hold a JSON %s, not %s", wanted, found);
    return failure_set(at.why, -EINVAL, "\"%s\" must be of type %s, not %s", at.key, wanted, found);
}

static int value_check(place at, json_t *value) {
    if (!json_is_object(at.node))
        return 0;
    int r = type_check(at, value);
    if (r < 0 || (r = enum_check(at, value)) < 0)
        return r;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return object_check(at, value);
    case JSON_ARRAY:
        return array_check(at, value);
    case JSON_STRING:
        return string_check(at, json_string_value(value));
    case JSON_INTEGER:
        return range_check(at, json_integer_value(value), "minimum", "maximum", "be");
    default:
        return 0;
    }
}

int schema_validate(const json_t *schema, json_t *value, failure *why) {
    return value_check((place){schema, schema, "", why}, value);
}

static int defaults_fill(place at, json_t *value) {
    if (!json_is_object(at.node) || !json_is_object(value))
        return 0;
    const char *name;
    json_t *child;
    json_object_foreach(keyword(at, "properties"), name, child) {
        const json_t *fallback = json_object_get(child, "default");
        if (fallback && !json_object_get(value, name) &&
            json_object_set_new(value, name, json_deep_copy(fallback)) < 0)
            return -ENOMEM;
    }
    json_object_foreach(value, name, child) {
        if (defaults_fill((place){.schema = at.schema, .node = member_node(at, name)}, child) < 0)
            return -ENOMEM;
    }
    return 0;
}

int schema_fill_defaults(const json_t *schema, json_t *value) {
    return defaults_fill((place){.schema = schema, .node = schema}, value);
}
// NOLINTEND(misc-no-recursion)
