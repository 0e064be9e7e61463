#pragma once
// The scanner's rules: the catalog's, which rules/compile.c turns into a table at build time, and
// the host's own.

#define PCRE2_CODE_UNIT_WIDTH 8

#include <jansson.h>
#include <pcre2.h>
#include <stdbool.h>

#include "engine/base/failure.h"

enum {
    RULE_NAME_SIZE = 64
};

typedef enum {
    CONFIDENCE_LOW = 1,
    CONFIDENCE_MEDIUM,
    CONFIDENCE_HIGH,
} confidence;

typedef struct {
    const char *name, *description;
    const char *pattern; // PCRE2; the first group that takes part is the value's random part
    const char *filter;  // for Vectorscan; it matches wherever `pattern` does
    const char *unless;  // a match in which this is found does not count; or NULL
    double entropy;      // the least bits per byte of the random part, or of all if it has none
    confidence confidence;
    bool bech32; // the random part ends in that checksum, over the whole match
} scan_rule;

typedef struct {
    const scan_rule *rules;
    size_t count;
    const char *placeholder;       // found in the random part of examples, and not of real values
    const char *digest;            // sha256 of the catalog's files
    const unsigned char *database; // the filters, as Vectorscan serializes them
    size_t database_size;
} scan_catalog;

extern const scan_catalog built_in_rules;

const char *confidence_name(confidence level);
bool confidence_parse(const char *name, confidence *out);

// -EINVAL fills in `why`, which may be NULL.
int rule_pattern_compile(const char *pattern, pcre2_code **out, failure *why);
// An entry of the declaration's "scan.rules", whose strings it borrows.
scan_rule scan_rule_of(const json_t *entry);
// Refuses what is wrong in the declaration's "scan" beyond its schema.
int scan_rules_check(const json_t *section, failure *why);
