#pragma once
// Scope-bound ownership of memory and descriptors.

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void pointer_release(void *slot) {
    free(*(void **)slot);
}

static inline void fd_release(int *fd) {
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

#define auto_free __attribute__((cleanup(pointer_release)))
#define auto_close __attribute__((cleanup(fd_release)))

// Moves ownership out of an auto_free variable: `*out = pointer_take(&text)`.
static inline void *pointer_take(void *slot) {
    void *taken = *(void **)slot;
    *(void **)slot = NULL;
    return taken;
}

static inline int fd_take(int *fd) {
    int taken = *fd;
    *fd = -1;
    return taken;
}

// The last call's failure as a negative errno, never 0.
static inline int last_error(void) {
    int error = errno;
    int negative = -error;
    return negative < 0 ? negative : -EIO;
}
