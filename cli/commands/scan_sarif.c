// A scan as SARIF 2.1.0, with lines and without snippets.

#include <ctype.h>

#include "cli/commands/scan.h"
#include "cli/fields.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static const char *level_name(confidence level) {
    return level == CONFIDENCE_HIGH ? "error" : level == CONFIDENCE_MEDIUM ? "warning" : "note";
}

static json_t *uri_of(const char *escaped) {
    auto_free char *path = text_unescape(escaped);
    auto_buffer buffer uri = {0};
    int r = path ? buffer_printf(&uri, "%s", path[0] == '/' ? "file://" : "") : -ENOMEM;
    for (const char *at = path; r == 0 && *at; at++) {
        bool plain = isalnum((unsigned char)*at) || strchr("/-._~", *at);
        r = buffer_printf(&uri, plain ? "%c" : "%%%02X", (unsigned char)*at);
    }
    return r < 0 ? NULL : json_string(uri.data);
}

static json_t *entry_of(const json_t *item, const char *level) {
    json_int_t line = (json_int_t)field_count(item, "line");
    json_auto_t *place =
        json_pack("{s{so}}", "artifactLocation", "uri", uri_of(field_text(item, "target")));
    if (line && json_object_set_new(place, "region", json_pack("{sI}", "startLine", line)) < 0)
        return NULL;
    return json_pack("{ss s{ss} s[{sO}]}", "level", level, "message", "text",
                     field_text(item, "detail"), "locations", "physicalLocation", place);
}

static json_t *result_of(const json_t *item) {
    confidence level = CONFIDENCE_HIGH;
    (void)confidence_parse(field_text(item, "confidence"), &level);
    json_auto_t *result = entry_of(item, level_name(level));
    json_t *more = json_pack("{ss sI}", "ruleId", field_text(item, "rule"), "occurrenceCount",
                             (json_int_t)field_count(item, "count"));
    return json_object_update_new(result, more) < 0 ? NULL : json_incref(result);
}

static json_t *driver_of(const scanner *rules) {
    json_auto_t *list = json_array();
    size_t position = 0;
    for (const scan_rule *rule; (rule = scanner_next_rule(rules, &position));) {
        json_t *entry = json_pack("{ss s{ss} s{ss}}", "id", rule->name, "shortDescription", "text",
                                  rule->description, "defaultConfiguration", "level",
                                  level_name(rule->confidence));
        if (json_array_append_new(list, entry) < 0)
            return NULL;
    }
    return json_pack("{ss ss sO}", "name", "isolation", "version", ISOLATION_VERSION, "rules",
                     list);
}

int scan_print_sarif(const json_t *predicate, const scanner *rules) {
    json_auto_t *results = json_array();
    json_auto_t *notes = json_array();
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(predicate, "rows"), i, item) {
        bool failed = field_is(item, "status", row_status_name(ROW_ERROR));
        int r = 0;
        if (json_object_get(item, "rule"))
            r = json_array_append_new(results, result_of(item));
        else if (json_object_get(item, "detail"))
            r = json_array_append_new(notes, entry_of(item, failed ? "error" : "note"));
        if (r < 0)
            return -ENOMEM;
    }
    bool whole = !field_count(json_object_get(predicate, "counts"), row_status_name(ROW_ERROR));
    json_auto_t *log =
        json_pack("{ss ss s[{s{so} s[{sb sO}] sO sO}]}", "$schema",
                  "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                  "tool", "driver", driver_of(rules), "invocations", "executionSuccessful", whole,
                  "toolExecutionNotifications", notes, "results", results, "properties",
                  json_object_get(predicate, "scanned"));
    if (log)
        output_json(log);
    return log ? 0 : -ENOMEM;
}
