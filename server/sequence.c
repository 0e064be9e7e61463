#include "server/sequence.h"

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

enum {
    FILE_VERSION = 1,
    FILE_MAX = 4096,
    BLOCK = 1000
};

static int reserved_write(const sequence *self, int64_t reserved) {
    auto_free char *text =
        text_format("{\"version\": %d, \"reserved\": %lld}\n", FILE_VERSION, (long long)reserved);
    return text ? file_replace(self->path, text, strlen(text), 0600) : -ENOMEM;
}

static int block_reserve(sequence *self, failure *why) {
    int r = reserved_write(self, self->last + BLOCK);
    if (r < 0)
        return failure_set(why, r, "cannot write %s: %s", self->path, strerror(-r));
    self->reserved = self->last + BLOCK;
    return 0;
}

int sequence_open(const char *state, sequence *out, failure *why) {
    *out = (sequence){.path = path_join(state, "sequence.json")};
    auto_buffer buffer text = {0};
    int r = out->path ? file_read(out->path, FILE_MAX, &text) : -ENOMEM;
    if (r == -ENOENT)
        return block_reserve(out, why);
    if (r < 0)
        return failure_set(why, r, "cannot read %s/sequence.json: %s", state, strerror(-r));
    json_auto_t *stored = json_from_text(text.data, text.size, 0, NULL);
    int version;
    json_int_t reserved;
    if (json_unpack(stored, "{si sI}", "version", &version, "reserved", &reserved) < 0 ||
        version != FILE_VERSION || reserved < 0 || reserved > INT64_MAX / 2)
        return failure_set(
            why, -EBADMSG,
            "%s is damaged, or from a later version. Restore it, or write {\"version\": 1, "
            "\"reserved\": N} there, with N above the sequence of every report so far",
            out->path);
    out->last = out->reserved = reserved;
    // Now, so that reports go on if the disk fills up. If it is full already, the guard must still
    // start.
    (void)block_reserve(out, &(failure){0});
    return 0;
}

int sequence_next(sequence *self, int64_t *out, failure *why) {
    int r = self->last < self->reserved ? 0 : block_reserve(self, why);
    if (r == 0)
        *out = ++self->last;
    return r;
}

void sequence_close(sequence *self) {
    if (self->last < self->reserved) // or the next start only skips some numbers
        (void)reserved_write(self, self->last);
    free(pointer_take(&self->path));
}
