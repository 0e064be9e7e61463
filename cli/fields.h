#pragma once
// Reading and wording the fields of the service's JSON. A missing field reads as "" or 0.

#include <jansson.h>
#include <stdbool.h>
#include <time.h>

const char *field_text(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);
size_t field_count(const json_t *object, const char *key);

typedef struct {
    char text[48];
} phrase;

// How long ago an RFC 3339 time in UTC was, such as "3 hours ago".
phrase field_age(const json_t *object, const char *key, time_t now);

static inline const char *plural_s(size_t count) {
    return count == 1 ? "" : "s";
}
