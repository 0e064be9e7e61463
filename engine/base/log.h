#pragma once

// One line on stderr. Whatever the arguments hold, it stays one line of printable text.
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
