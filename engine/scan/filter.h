#pragma once
// One pass of Vectorscan over a text, which tells the few rules that may match it from the rest.
// A filter only saves time: one that has no database yet lets every rule through.

#include <stdint.h>

#include "engine/declaration/scan_rules.h"

// Something that `rule` may match ends at `end`, and nothing ends before. 0 means unknown.
typedef struct {
    uint32_t rule, end;
} candidate;

typedef struct {
    const scan_rule *rules;
    uint32_t first, count; // the rules that it covers
    struct hs_database *database;
    struct hs_scratch *scratch;
    uint64_t unfiltered; // bytes that were let through, times rules
    bool compiled;       // or tried to
} filter;

// Takes the database that the build made, if the installed Vectorscan accepts it. 0 or -ENOMEM.
int filter_load(filter *self, const unsigned char *serialized, size_t size);
// Appends at most one candidate for each rule.
int filter_run(filter *self, const char *text, size_t size, candidate *found, size_t *count);
void filter_clear(filter *self);
