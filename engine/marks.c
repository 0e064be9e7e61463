// The hash's lowest byte picks one of 256 open-addressed tables, each with its own lock. In a
// slot that byte is free to hold the value and the fresh bit.

#include "engine/marks.h"

#include <pthread.h>
#include <sodium.h>

#include "engine/base/cleanup.h"

enum {
    SHARDS = 256,
    FRESH = 128,
    LOW_BYTE = 255,
    FIRST_CAPACITY = 8
};

typedef struct {
    pthread_mutex_t lock;
    uint64_t *slots;
    size_t count, capacity;
} shard;

struct marks {
    unsigned char seed[crypto_shorthash_KEYBYTES];
    shard shards[SHARDS];
};

marks *marks_new(void) {
    marks *self = sodium_init() < 0 ? NULL : calloc(1, sizeof *self);
    if (!self)
        return NULL;
    crypto_shorthash_keygen(self->seed);
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&self->shards[i].lock, NULL);
    return self;
}

void marks_free(marks *self) {
    for (size_t i = 0; self && i < SHARDS; i++)
        free(self->shards[i].slots);
    free(self);
}

mark_key marks_key(const marks *self, const void *bytes, size_t size) {
    mark_key key;
    crypto_shorthash((unsigned char *)&key, bytes, size, self->seed);
    return key;
}

// The key's slot, or the empty one where it would go.
static uint64_t *slot_find(const shard *self, mark_key key) {
    for (size_t at = (size_t)(key >> 8);; at++) {
        uint64_t *slot = &self->slots[at & (self->capacity - 1)];
        if (*slot == 0 || *slot >> 8 == key >> 8)
            return slot;
    }
}

// Keeps the slots that have one of the `kept` bits.
static int shard_rebuild(shard *self, size_t capacity, uint64_t kept) {
    shard rebuilt = {.slots = calloc(capacity, sizeof *self->slots), .capacity = capacity};
    if (!rebuilt.slots)
        return -ENOMEM;
    self->count = 0;
    for (size_t i = 0; i < self->capacity; i++) {
        if (self->slots[i] & kept) {
            *slot_find(&rebuilt, self->slots[i]) = self->slots[i];
            self->count++;
        }
    }
    free(self->slots);
    self->slots = rebuilt.slots;
    self->capacity = capacity;
    return 0;
}

static mark marks_look(marks *self, mark_key key, uint64_t added) {
    shard *part = &self->shards[key & LOW_BYTE];
    pthread_mutex_lock(&part->lock);
    uint64_t *slot = part->count > 0 ? slot_find(part, key) : NULL, found = slot ? *slot : 0;
    if (found)
        *slot |= added;
    pthread_mutex_unlock(&part->lock);
    return (mark){.value = found & MARK_VALUE_MAX, .fresh = found & FRESH};
}

mark marks_get(marks *self, mark_key key) {
    return marks_look(self, key, 0);
}

mark marks_renew(marks *self, mark_key key) {
    return marks_look(self, key, FRESH);
}

int marks_set(marks *self, mark_key key, mark set) {
    shard *part = &self->shards[key & LOW_BYTE];
    pthread_mutex_lock(&part->lock);
    int r = 0;
    if (part->count * 4 >= part->capacity * 3)
        r = shard_rebuild(part, part->capacity ? part->capacity * 2 : FIRST_CAPACITY, LOW_BYTE);
    if (r == 0) {
        uint64_t *slot = slot_find(part, key);
        part->count += *slot == 0;
        *slot = key >> 8 << 8 | (*slot & FRESH) | (set.fresh ? FRESH : 0) | set.value;
    }
    pthread_mutex_unlock(&part->lock);
    return r;
}

static void shard_age(shard *self) {
    size_t fresh = 0;
    if (self->capacity == 0)
        return;
    for (size_t i = 0; i < self->capacity; i++)
        fresh += (self->slots[i] & FRESH) != 0;
    // Without memory the stale marks stay until next time.
    if (fresh < self->count)
        (void)shard_rebuild(self, self->capacity, FRESH);
    for (size_t i = 0; i < self->capacity; i++)
        self->slots[i] &= ~(uint64_t)FRESH;
}

static void shard_clear(shard *self) {
    free(pointer_take(&self->slots));
    self->count = self->capacity = 0;
}

static void shards_each(marks *self, void (*change)(shard *)) {
    for (shard *part = self->shards; part < self->shards + SHARDS; part++) {
        pthread_mutex_lock(&part->lock);
        change(part);
        pthread_mutex_unlock(&part->lock);
    }
}

void marks_age(marks *self) {
    shards_each(self, shard_age);
}

void marks_clear(marks *self) {
    shards_each(self, shard_clear);
}
