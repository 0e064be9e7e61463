#pragma once
// The part of JSON Schema that the declaration's schema uses: $ref into $defs, type, enum, pattern
// (see expression.h), minLength and maxLength (in bytes), minimum, maximum, items, minItems,
// maxItems, properties, required, additionalProperties, propertyNames and default. A `title` says
// in words what the `pattern` beside it accepts.

#include <jansson.h>

#include "engine/base/failure.h"

// -EINVAL names the first key that is wrong. A member such as 300.0 becomes an integer.
int schema_validate(const json_t *schema, json_t *value, failure *why);
// Gives each absent key of a valid value its default, at every depth.
int schema_fill_defaults(const json_t *schema, json_t *value);
