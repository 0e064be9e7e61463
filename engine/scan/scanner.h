#pragma once
// Finds what the rules match in a text of any length, in constant memory. What it gives out names
// rules and lines, never bytes of the text. A scanner belongs to one thread at a time.

#include "engine/declaration/scan_rules.h"
#include "engine/scan/source.h"

enum {
    SCAN_BLOCK = 256 << 10, // scanned at a time
    SCAN_REACH = 8 << 10,   // a match up to this long is found wherever it lies
};

typedef struct scanner scanner;

typedef struct {
    const scan_rule *rule;
    uint64_t count;
    uint64_t line; // of the first match, from 1
} finding;

typedef struct {
    bool binary;             // so it was not scanned
    const finding *findings; // good until the scanner's next run
    size_t count;
} scan_outcome;

typedef enum {
    SCAN_ALL,
    SCAN_FIRST_HIGH, // stop at the first match of high confidence, and try no other rule
} scan_depth;

// `settings` is a policy's `scan`, or NULL for the built-in rules alone.
int scanner_open(const char *settings, scanner **out);
void scanner_close(scanner **slot);
#define auto_scanner __attribute__((cleanup(scanner_close)))

// The rules in force, in turn, and then NULL. `position` starts at 0.
const scan_rule *scanner_next_rule(const scanner *self, size_t *position);
// -E2BIG means that a rule's pattern took too many steps; scanner_stuck_rule() names it.
int scanner_run(scanner *self, source *text, scan_depth depth, scan_outcome *out);
const scan_rule *scanner_stuck_rule(const scanner *self);
