#pragma once
// Running the system's own tools. Calls give 0 or a negative errno.

#include "engine/base/command.h"
#include "engine/base/failure.h"

// -EIO, and the tool's own words in `why`, unless it succeeds.
int tool_run(const char *const *argv, failure *why);
#define TOOL_RUN(why, ...) tool_run((const char *const[]){__VA_ARGS__, NULL}, why)

// One attribute of a local user's record, as dscl prints it. Empty if the record lacks it.
// -ENOENT without such a record.
int tool_user_read(const char *name, const char *attribute, buffer *out);
// Lines of a record's name and its value of `attribute`, for "/Users" or "/Groups".
int tool_records_list(const char *kind, const char *attribute, buffer *out);
// Takes the next of those lines off `rest`. False at the end.
bool tool_record_next(char **rest, const char **name, const char **value);
