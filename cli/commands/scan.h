#pragma once
// The parts of `isolation scan`. Those that give an int give 0 or a negative errno.

#include "engine/scan/survey.h"

// Scans what the next commit would add or change, of the paths that git's `pathspecs` select.
int scan_staged(survey *into, const strings *pathspecs, failure *why);

// `predicate` is what --json prints.
void scan_print(const json_t *predicate);
int scan_print_sarif(const json_t *predicate, const scanner *rules);
int scan_print_rules(const scanner *rules, bool as_json);
