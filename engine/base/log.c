#include "engine/base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

void log_line(const char *format, ...) {
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    auto_free char *printable = text_printable(line);
    (void)fprintf(stderr, "%s\n", printable ? printable : "out of memory");
}
