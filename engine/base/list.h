#pragma once
// Growable arrays, byte buffers and string lists. All start zeroed.

#include <stdbool.h>
#include <stddef.h>

// Makes room for `needed` items in the array that `slot` points to. 0 or -ENOMEM.
int array_reserve(void *slot, size_t *capacity, size_t needed, size_t item_size);

typedef struct {
    char *data; // NUL-terminated once anything was appended
    size_t size, capacity;
} buffer;

int buffer_append(buffer *self, const void *bytes, size_t size);
int buffer_printf(buffer *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_clear(buffer *self);
#define auto_buffer __attribute__((cleanup(buffer_clear)))

typedef struct {
    char **items; // NULL-terminated once anything was added, so it serves as argv
    size_t count, capacity;
} strings;

int strings_add(strings *self, const char *text);
// Takes `text` over, also on failure. NULL gives -ENOMEM, so an allocation can be passed as is.
int strings_adopt(strings *self, char *text);
bool strings_contain(const strings *self, const char *text);
bool strings_equal(const strings *a, const strings *b);
void strings_clear(strings *self);
#define auto_strings __attribute__((cleanup(strings_clear)))

#define strings_foreach(item, list)                                                         \
    for (char **item##_at = (list)->items, *item; item##_at && (item = *item##_at) != NULL; \
         item##_at++)
