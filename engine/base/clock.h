#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

// Nanoseconds on the given clock.
static inline int64_t clock_now(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline void clock_pause(int64_t duration) {
    nanosleep(&(struct timespec){duration / SECOND, duration % SECOND}, NULL);
}

typedef struct {
    char text[32];
} time_text;

// RFC 3339, in UTC.
static inline time_text clock_text(time_t time) {
    time_text shown = {""};
    struct tm parts;
    if (gmtime_r(&time, &parts))
        strftime(shown.text, sizeof shown.text, "%FT%TZ", &parts);
    return shown;
}
