#pragma once
// A report's rows for people, in the report's order, which has the failing ones first.

#include <jansson.h>
#include <stdbool.h>

// Like rows are grouped, and unless `all` is set each group is cut short. 0 or -ENOMEM.
int table_print(const json_t *predicate, bool all);
