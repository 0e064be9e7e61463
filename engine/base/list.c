#include "engine/base/list.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/cleanup.h"

int array_reserve(void *slot, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return 0;
    if (needed > SIZE_MAX / 2 / item_size)
        return -ENOMEM;
    size_t grown = needed > *capacity * 2 ? needed : *capacity * 2;
    void *items = realloc(*(void **)slot, grown * item_size);
    if (!items)
        return -ENOMEM;
    *(void **)slot = items;
    *capacity = grown;
    return 0;
}

int buffer_append(buffer *self, const void *bytes, size_t size) {
    int r = array_reserve(&self->data, &self->capacity, self->size + size + 1, 1);
    if (r < 0)
        return r;
    if (size > 0)
        memcpy(self->data + self->size, bytes, size);
    self->size += size;
    self->data[self->size] = '\0';
    return 0;
}

int buffer_printf(buffer *self, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return -ENOMEM;
    int r = buffer_append(self, text, (size_t)size);
    free(text);
    return r;
}

void buffer_clear(buffer *self) {
    free(self->data);
    *self = (buffer){0};
}

int strings_adopt(strings *self, char *text) {
    if (!text || array_reserve(&self->items, &self->capacity, self->count + 2, sizeof text) < 0) {
        free(text);
        return -ENOMEM;
    }
    self->items[self->count++] = text;
    self->items[self->count] = NULL;
    return 0;
}

int strings_add(strings *self, const char *text) {
    return strings_adopt(self, strdup(text));
}

bool strings_contain(const strings *self, const char *text) {
    strings_foreach(item, self) {
        if (strcmp(item, text) == 0)
            return true;
    }
    return false;
}

bool strings_equal(const strings *a, const strings *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = strcmp(a->items[i], b->items[i]) == 0;
    return equal;
}

void strings_clear(strings *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free(self->items);
    *self = (strings){0};
}
