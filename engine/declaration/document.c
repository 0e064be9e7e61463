#include "engine/declaration/document.h"

#include <fnmatch.h>

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/declaration/schema.h"

static const char *syntax_hint(const json_error_t *error) {
    switch (json_error_code(error)) {
    case json_error_invalid_utf8:
        return "; save the file as UTF-8";
    case json_error_invalid_syntax:
        return "; JSON takes straight double quotes, and no comments or trailing commas";
    default:
        return "";
    }
}

static int text_parse(const char *text, size_t size, json_t **out, failure *why) {
    static const char mark[] = "\xef\xbb\xbf";
    size_t skip = size >= strlen(mark) && text_after(text, mark) ? strlen(mark) : 0;
    json_error_t error;
    json_auto_t *parsed = json_from_text(text + skip, size - skip, JSON_REJECT_DUPLICATES, &error);
    if (!parsed && errno == ENOMEM)
        return -ENOMEM;
    if (!parsed)
        return failure_set(why, -EINVAL, "line %d, column %d: %s%s", error.line, error.column,
                           error.text, syntax_hint(&error));
    *out = json_incref(parsed);
    return 0;
}

// Lists extend, objects merge, and all else replaces. `under` is ours and bounds the depth.
static int layer_merge(json_t *under, json_t *over) { // NOLINT(misc-no-recursion)
    const char *name;
    json_t *value;
    json_object_foreach(over, name, value) {
        json_t *old = json_object_get(under, name);
        int r = json_is_object(old)  ? layer_merge(old, value)
                : json_is_array(old) ? json_array_extend(old, value)
                                     : json_object_set(under, name, value);
        if (r < 0)
            return -ENOMEM;
    }
    return 0;
}

// What the host calls secret is secret, even where the catalog makes an exception.
static void exceptions_overrule(json_t *exceptions, const json_t *host_names) {
    size_t i;
    const json_t *name;
    json_array_foreach(host_names, i, name) {
        for (size_t j = json_array_size(exceptions); j-- > 0;) {
            const char *exception = json_string_value(json_array_get(exceptions, j));
            const char *pattern = json_string_value(name), *anywhere = text_after(pattern, "**/");
            if (fnmatch(anywhere ? anywhere : pattern, exception, 0) == 0)
                json_array_remove(exceptions, j);
        }
    }
}

int document_merge(const char *text, size_t size, json_t **merged, failure *why) {
    const char *schema_text = embedded_declaration_schema;
    json_auto_t *schema = NULL, *catalog = NULL, *host = NULL;
    int r = text_parse(text, size, &host, why);
    if (r < 0 || (r = text_parse(schema_text, strlen(schema_text), &schema, why)) < 0 ||
        (r = text_parse(embedded_catalog, strlen(embedded_catalog), &catalog, why)) < 0 ||
        (r = schema_validate(schema, host, why)) < 0)
        return r;
    const json_t *domains = document_get(host, "claude.allowed_domains");
    if (domains && json_array_size(domains) == 0)
        return failure_set(why, -EINVAL,
                           "\"claude.allowed_domains\" is empty, and a strict sandbox with no "
                           "domain denies every network call; name a domain, or leave the key out");
    json_object_del(host, "$schema");
    exceptions_overrule(document_get(catalog, "secrets.exceptions"),
                        document_get(host, "secrets.names"));
    if (layer_merge(catalog, host) < 0 || schema_fill_defaults(schema, catalog) < 0)
        return -ENOMEM;
    *merged = json_incref(catalog);
    return 0;
}

json_t *document_get(const json_t *document, const char *key) {
    size_t size = strcspn(key, ".");
    json_t *first = json_object_getn(document, key, size);
    return key[size] ? json_object_get(first, key + size + 1) : first;
}
