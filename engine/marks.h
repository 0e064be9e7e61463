#pragma once
// A set that remembers a small value for millions of keys, at 11 to 21 bytes each, from any
// thread. It keeps only a 64-bit hash of each key, under a secret seed so that none can be forged.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MARK_VALUE_MAX = 127
};

typedef struct marks marks;
typedef uint64_t mark_key;

typedef struct {
    unsigned value; // 0 if there is none
    bool fresh;     // set or renewed since the last marks_age()
} mark;

marks *marks_new(void);
void marks_free(marks *self);

mark_key marks_key(const marks *self, const void *bytes, size_t size);
mark marks_get(marks *self, mark_key key);
// Like marks_get(), and keeps the mark through the next marks_age().
mark marks_renew(marks *self, mark_key key);
// A fresh mark is never made stale by this.
int marks_set(marks *self, mark_key key, mark set);
// Forgets what is not fresh, and makes the rest stale.
void marks_age(marks *self);
void marks_clear(marks *self);
