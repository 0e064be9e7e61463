#pragma once
// Confirms one rule's matches with PCRE2. Patterns are compiled when they are first needed.

#include "engine/declaration/scan_rules.h"

enum {
    MARKER_REACH = 1024 // how far along its line an allow marker works
};

typedef struct {
    pcre2_code *pattern, *unless;
} compiled_rule;

// What all rules share.
typedef struct {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_code *placeholder;
} matcher;

typedef struct {
    const char *bytes;
    size_t size;
    bool starts, ends; // whether the whole text does so where this part does
} excerpt;

typedef struct {
    size_t start, end;
    size_t value, value_end; // its random part, or else all of it
    bool has_random_part;
} match;

int matcher_init(matcher *self);
void matcher_clear(matcher *self);
void compiled_rule_clear(compiled_rule *self);

// These two give 1, 0 or a negative errno.
// Finds the next text of the rule's shape.
int matcher_find(matcher *self, const scan_rule *rule, compiled_rule *code, excerpt text,
                 size_t from, match *out);
// Whether it is a real value. Only the built-in rules pass over what looks like an example.
int matcher_confirm(matcher *self, const scan_rule *rule, compiled_rule *code, bool built_in,
                    excerpt text, const match *found);
bool match_is_allowed(excerpt text, const match *found);
