#include "engine/scan/source.h"

#include <string.h>

#include "engine/base/cleanup.h"

static ssize_t piece_read(const source *self, char *into, size_t room) {
    if (self->bytes) {
        memcpy(into, self->bytes + self->offset, room);
        return (ssize_t)room;
    }
    ssize_t size;
    do
        size = self->stream ? read(self->fd, into, room)
                            : pread(self->fd, into, room, (off_t)self->offset);
    while (size < 0 && errno == EINTR);
    return size < 0 ? last_error() : size == 0 && self->bounded ? -EPIPE : size;
}

static ssize_t block_read(source *self, char *into, size_t room) {
    size_t filled = 0;
    while (filled < room && !self->ended) {
        size_t wanted = room - filled;
        if (self->bounded && self->size - self->offset < wanted)
            wanted = (size_t)(self->size - self->offset);
        ssize_t size = wanted ? piece_read(self, into + filled, wanted) : 0;
        if (size < 0)
            return size;
        self->offset += (size_t)size;
        self->ended = size == 0 || ((size_t)size < wanted && self->offset == self->size);
        filled += (size_t)size;
    }
    if (self->digest)
        crypto_hash_sha256_update(self->digest, (const unsigned char *)into, filled);
    return (ssize_t)filled;
}

static size_t mark_read(source *self, const char *text, size_t size) {
    if (size >= 2 && memcmp(text, "\xff\xfe", 2) == 0)
        self->encoding = ENCODING_UTF16_LITTLE;
    if (size >= 2 && memcmp(text, "\xfe\xff", 2) == 0)
        self->encoding = ENCODING_UTF16_BIG;
    if (self->encoding != ENCODING_BYTES)
        return 2;
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

ssize_t source_read(source *self, char *into, size_t room) {
    bool first = self->offset == 0;
    ssize_t filled = block_read(self, into, room);
    if (filled <= 0)
        return filled;
    size_t mark = first ? mark_read(self, into, (size_t)filled) : 0, size = (size_t)filled - mark;
    if (mark)
        memmove(into, into + mark, size);
    if (self->encoding == ENCODING_BYTES)
        return (ssize_t)size;
    // Unlike a real conversion, this cannot fail on a lone surrogate and so miss what follows.
    size_t low = self->encoding == ENCODING_UTF16_BIG;
    for (size_t i = 0; i < size / 2; i++)
        into[i] = into[2 * i + 1 - low] ? '\xff' : into[2 * i + low];
    return (ssize_t)(size / 2);
}

int source_drain(source *self) {
    char block[65536];
    while (!self->ended) {
        ssize_t size = block_read(self, block, sizeof block);
        if (size < 0)
            return (int)size;
    }
    return 0;
}
