#pragma once

// Why a call failed, in words for the user: the cause, then what to do about it.
// Functions return a negative errno and fill this in; whoever ends the request shows it, once.
typedef struct {
    char text[1024];
} failure;

void failure_describe(failure *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Fills in `why` and yields `error`: `return failure_set(why, -EINVAL, "...")`.
#define failure_set(why, error, ...) (failure_describe(why, __VA_ARGS__), (error))
