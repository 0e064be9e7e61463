#pragma once
// The regular expressions of the schema: alternatives of the form ^...$, made of bytes, `.` and
// [sets], each with an optional ?, * or +. glibc's regcomp is not used, since it leaks and frees
// twice when memory runs out.

#include <stdbool.h>

bool expression_matches(const char *expression, const char *text);
