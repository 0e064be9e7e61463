#pragma once
// What the service hears from, and says to, the manager that started it. Without one, nothing.

#include <stdint.h>

// The listening socket that was handed to us: 1 and `out`, 0 for none, or a negative errno.
int supervisor_listener(int *out);

typedef enum {
    SUPERVISOR_READY,
    SUPERVISOR_RELOADING,
    SUPERVISOR_STOPPING,
    SUPERVISOR_ALIVE,
} supervisor_news;

// 0 or a negative errno.
int supervisor_tell(supervisor_news news);
// For how many nanoseconds it waits for SUPERVISOR_ALIVE before it ends us; 0 if it never does.
int64_t supervisor_patience(void);
