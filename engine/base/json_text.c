#include "engine/base/json_text.h"

#include <stdbool.h>

#include "engine/base/cleanup.h"

// errno would not do, since jansson clears it at each number.
static _Thread_local bool starved;
// After losing a character, the lexer would go on to decode the string, and run past its end. It
// does stop when it gets no memory for the result.
static _Thread_local bool parsing;

static void *allocation_watch(size_t size) {
    void *block = parsing && starved ? NULL : malloc(size);
    starved |= !block;
    return block;
}

// Before there is any thread.
__attribute__((constructor)) static void allocations_watch(void) {
    json_set_alloc_funcs(allocation_watch, free);
}

char *json_to_text(const json_t *document, size_t flags) {
    starved = false;
    char *text = json_dumps(document, flags);
    if (text && !starved)
        return text;
    free(text);
    errno = ENOMEM;
    return NULL;
}

json_t *json_from_text(const char *text, size_t size, size_t flags, json_error_t *error) {
    starved = false;
    parsing = true;
    json_t *document = json_loadb(text, size, flags, error);
    parsing = false;
    if (document && !starved)
        return document;
    json_decref(document);
    errno = starved ? ENOMEM : EBADMSG;
    return NULL;
}
