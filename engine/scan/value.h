#pragma once
// What tells a real value from text of the same shape.

#include <stdbool.h>
#include <stddef.h>

// Shannon's, in bits per byte.
double value_entropy(const char *bytes, size_t size);
// Whether it is a prefix, "1" and data that ends in the checksum of BIP 173.
bool value_is_bech32(const char *bytes, size_t size);
