#pragma once
// Standard output. A failure to print is remembered, and output_finish() reports it.

#include <jansson.h>
#include <stdbool.h>

#include "cli/command.h"

typedef enum {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_FAINT,
    TONE_GOOD,
    TONE_BAD,
    TONE_CAUTION,
    TONE_CHANGE,
} tone;

extern const cli_option option_json;

// Whether `fd` is a terminal that understands escape sequences.
bool terminal_is_capable(int fd);

// Our own words, in colour where that is wanted.
void output_toned(tone colour, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Any bytes, such as a file name, as harmless text.
void output_bytes(const char *bytes);
// Likewise for a string of the service's JSON, which text_json() has escaped.
void output_text(const char *escaped);
// An array of those, with commas between them.
void output_texts(const json_t *array);
void output_json(const json_t *document);

int output_finish(failure *why);
