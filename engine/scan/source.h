#pragma once
// Text from a descriptor or from memory, a block at a time.

#include <sodium.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int fd;            // read unless `bytes` is set
    bool stream;       // read from where it stands, as a pipe must be; otherwise from offset 0
    const char *bytes; // or NULL
    bool bounded;      // it ends after `size` bytes, and sooner is an error
    uint64_t size;     // otherwise its size just now, if known, which saves a read at its end
    crypto_hash_sha256_state *digest; // gets every byte that is read; or NULL

    // The source's own.
    uint64_t offset;
    enum {
        ENCODING_BYTES,
        ENCODING_UTF16_LITTLE,
        ENCODING_UTF16_BIG
    } encoding;
    bool ended;
} source;

// Reads up to `room` bytes, which is even, and gives how many bytes of text they made, or a
// negative errno. UTF-16 with a byte-order mark comes as a byte for each unit, and a mark as none.
ssize_t source_read(source *self, char *into, size_t room);
// Reads the rest and drops it, so that a stream stands after it.
int source_drain(source *self);
