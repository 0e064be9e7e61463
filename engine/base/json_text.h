#pragma once
// JSON to and from text. jansson overlooks some failed allocations, and then leaves out a key or a
// character. These two give NULL instead, with errno ENOMEM.

#include <jansson.h>

// `document` may be NULL after a failed allocation.
char *json_to_text(const json_t *document, size_t flags);
// For text that is no JSON, errno is EBADMSG. `error` may be NULL.
json_t *json_from_text(const char *text, size_t size, size_t flags, json_error_t *error);
