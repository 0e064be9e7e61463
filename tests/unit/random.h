#pragma once
// Seeded, so that a failure comes back the same on every run.

#include <stdint.h>

static inline unsigned random_below(uint64_t *state, unsigned bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % bound;
}
