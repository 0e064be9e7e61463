#include "engine/scan/value.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

double value_entropy(const char *bytes, size_t size) {
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < size; i++)
        counts[(unsigned char)bytes[i]]++;
    double bits = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t *count = &counts[(unsigned char)bytes[i]];
        if (*count)
            bits += *count * log2((double)size / *count);
        *count = 0;
    }
    return size ? bits / (double)size : 0;
}

static uint32_t checksum_step(uint32_t sum, uint32_t value) {
    static const uint32_t generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                         0x2a1462b3};
    uint32_t next = (sum & 0x1ffffff) << 5 ^ value;
    for (unsigned i = 0; i < 5; i++)
        next ^= sum >> (25 + i) & 1 ? generator[i] : 0;
    return next;
}

static uint32_t lower(char byte) {
    return (uint32_t)tolower((unsigned char)byte);
}

bool value_is_bech32(const char *bytes, size_t size) {
    static const char digits[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    const char *separator = memchr(bytes, '1', size);
    if (!separator)
        return false;
    uint32_t sum = 1;
    for (const char *at = bytes; at < separator; at++)
        sum = checksum_step(sum, lower(*at) >> 5);
    sum = checksum_step(sum, 0);
    for (const char *at = bytes; at < separator; at++)
        sum = checksum_step(sum, lower(*at) & 31);
    for (const char *at = separator + 1; at < bytes + size; at++) {
        const char *digit = memchr(digits, (int)lower(*at), sizeof digits - 1);
        if (!digit)
            return false;
        sum = checksum_step(sum, (uint32_t)(digit - digits));
    }
    return sum == 1;
}
