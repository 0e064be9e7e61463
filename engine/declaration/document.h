#pragma once
// From a declaration's bytes to merged JSON. Nothing here looks at the host.

#include <jansson.h>

#include "engine/base/failure.h"

extern const char embedded_catalog[], embedded_declaration_schema[];

// Validates the host's text and merges it over the catalog and the schema's defaults.
int document_merge(const char *text, size_t size, json_t **merged, failure *why);
// The value at `key`, which is "name" or "section.name", or NULL.
json_t *document_get(const json_t *document, const char *key);
