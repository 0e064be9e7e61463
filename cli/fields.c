#include "cli/fields.h"

#include <stdio.h>

#include "attest/statement.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

const char *field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool field_is(const json_t *object, const char *key, const char *text) {
    return text_equal(field_text(object, key), text);
}

size_t field_count(const json_t *object, const char *key) {
    json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (size_t)count : 0;
}

phrase field_age(const json_t *object, const char *key, time_t now) {
    static const struct {
        const char *name;
        size_t seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    time_t then;
    if (!attest_time_parse(field_text(object, key), &then))
        return (phrase){"at an unknown time"};
    size_t span = (size_t)(then > now ? then - now : now - then), unit = 0;
    while (unit + 1 < COUNT_OF(units) && span < 2 * units[unit].seconds)
        unit++;
    size_t count = span / units[unit].seconds;
    phrase age;
    (void)snprintf(age.text, sizeof age.text, "%zu %s%s %s", count, units[unit].name,
                   plural_s(count), then > now ? "in the future" : "ago");
    return age;
}
