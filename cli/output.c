#include "cli/output.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

const cli_option option_json = {.name = "json", .help = "print JSON, for programs"};

static int first_error;

static void error_remember(int error) {
    if (first_error == 0)
        first_error = error;
}

bool terminal_is_capable(int fd) {
    const char *terminal = getenv("TERM");
    return terminal && !text_equal(terminal, "dumb") && isatty(fd);
}

static bool colour_wanted(void) {
    static int wanted = -1;
    if (wanted < 0) {
        const char *refusal = getenv("NO_COLOR");
        wanted = !(refusal && refusal[0]) && terminal_is_capable(STDOUT_FILENO);
    }
    return wanted;
}

void output_toned(tone colour, const char *format, ...) {
    static const char *const codes[] = {
        [TONE_STRONG] = "1", [TONE_FAINT] = "2",    [TONE_GOOD] = "1;32",
        [TONE_BAD] = "1;31", [TONE_CAUTION] = "33", [TONE_CHANGE] = "36",
    };
    bool coloured = colour != TONE_PLAIN && colour_wanted();
    if (coloured)
        printf("\033[%sm", codes[colour]);
    va_list arguments;
    va_start(arguments, format);
    if (vprintf(format, arguments) < 0)
        error_remember(last_error());
    va_end(arguments);
    if (coloured)
        printf("\033[0m");
}

void output_bytes(const char *bytes) {
    auto_free char *printable = text_printable(bytes);
    if (!printable || fputs(printable, stdout) < 0)
        error_remember(last_error());
}

void output_text(const char *escaped) {
    auto_free char *bytes = text_unescape(escaped);
    if (bytes)
        output_bytes(bytes);
    else
        error_remember(-ENOMEM);
}

void output_texts(const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        printf("%s", i > 0 ? ", " : "");
        output_text(text ? text : "");
    }
}

void output_json(const json_t *document) {
    // JSON lets C1 controls and bidirectional overrides through, which a terminal would obey.
    size_t flags = JSON_INDENT(2) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0);
    if (json_dumpf(document, stdout, flags) < 0 || putchar('\n') < 0)
        error_remember(last_error());
}

int output_finish(failure *why) {
    if (fflush(stdout) != 0 || ferror(stdout))
        error_remember(last_error());
    if (first_error == 0)
        return 0;
    return failure_set(why, first_error, "cannot write the output: %s", strerror(-first_error));
}
