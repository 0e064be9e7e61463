#pragma once
// What a report's predicate comes to: its exit status, and the words and colours for it.

#include "cli/output.h"

typedef struct {
    const char *label;
    tone colour;
    bool planned; // in a plan, something that `apply` will see to
} row_look;

row_look row_look_of(const json_t *item, bool is_plan);

// EXIT_HOLDS only if it says PASSED, and for a plan only if nothing would change.
int verdict_status(const json_t *predicate);
// What `private` counts, if anything, then one line with the result and the counts.
void verdict_print(const json_t *predicate);
// PASSED or FAILED.
void verdict_print_result(const json_t *predicate);
// Such as "1 drift, 1290 ok".
void verdict_print_counts(const json_t *predicate);
