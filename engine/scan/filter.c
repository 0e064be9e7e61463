// The programs link only Vectorscan's small runtime. Its compiler is a large C++ library, which
// is loaded once rules without a database have cost about as much time as compiling them will.

#include "engine/scan/filter.h"

#include <dlfcn.h>
#include <hs.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    UNFILTERED_MAX = 64 << 20,
    CALL_COST = 256, // of trying one rule on one text, in bytes
};

typedef struct {
    const filter *filter;
    candidate *found;
    size_t *count;
} collection;

static int database_adopt(filter *self, hs_error_t made) {
    if (made == HS_SUCCESS)
        made = hs_alloc_scratch(self->database, &self->scratch);
    if (made != HS_SUCCESS)
        filter_clear(self);
    return made == HS_NOMEM ? -ENOMEM : 0;
}

int filter_load(filter *self, const unsigned char *serialized, size_t size) {
    if (hs_valid_platform() != HS_SUCCESS) {
        self->compiled = true;
        return 0;
    }
    return database_adopt(self,
                          hs_deserialize_database((const char *)serialized, size, &self->database));
}

// To Vectorscan only \n ends a line, and it reads these few forms otherwise than PCRE2 may.
static bool filter_is_portable(const char *pattern) {
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1] && strchr("AGZz", *++at))
            return false;
        if (at > pattern && at[-1] == '\\')
            continue;
        if (*at == '$' || (*at == '^' && (at == pattern || at[-1] != '[')) ||
            text_after(at, "{,") || text_after(at, "(*"))
            return false;
    }
    return true;
}

// A rule that Vectorscan refuses gets a filter that any text passes.
static hs_error_t expressions_compile(filter *self, void *library, const char **expressions,
                                      const unsigned *flags, const unsigned *ids) {
    __typeof__(hs_compile_multi) *compile = dlsym(library, "hs_compile_multi");
    __typeof__(hs_free_compile_error) *error_free = dlsym(library, "hs_free_compile_error");
    static const char any[] = "(?s).";
    while (compile && error_free) {
        hs_compile_error_t *error = NULL;
        if (compile(expressions, flags, ids, self->count, HS_MODE_BLOCK, NULL, &self->database,
                    &error) == HS_SUCCESS)
            return HS_SUCCESS;
        int refused = error ? error->expression : -1;
        error_free(error);
        if (refused < 0 || expressions[refused] == any)
            break;
        expressions[refused] = any;
    }
    return HS_COMPILER_ERROR;
}

static int filter_compile(filter *self) {
    self->compiled = true;
    auto_free const char **expressions = calloc(self->count, sizeof *expressions);
    auto_free unsigned *flags = calloc(self->count, sizeof *flags);
    auto_free unsigned *ids = calloc(self->count, sizeof *ids);
    if (!expressions || !flags || !ids)
        return -ENOMEM;
    for (unsigned i = 0; i < self->count; i++) {
        const scan_rule *rule = &self->rules[self->first + i];
        bool portable = rule->filter != rule->pattern || filter_is_portable(rule->filter);
        expressions[i] = portable ? rule->filter : "(?s).";
        flags[i] = HS_FLAG_SINGLEMATCH | HS_FLAG_PREFILTER;
        ids[i] = i;
    }
    void *library = dlopen(VECTORSCAN_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library || hs_valid_platform() != HS_SUCCESS)
        return 0;
    return database_adopt(self, expressions_compile(self, library, expressions, flags, ids));
}

static int candidate_add(unsigned id, unsigned long long start, unsigned long long end,
                         unsigned flags, void *context) {
    (void)start;
    (void)flags;
    collection *into = context;
    into->found[(*into->count)++] = (candidate){into->filter->first + id, (uint32_t)end};
    return 0;
}

int filter_run(filter *self, const char *text, size_t size, candidate *found, size_t *count) {
    if (!self->database && !self->compiled &&
        (self->unfiltered += (size + CALL_COST) * self->count) > UNFILTERED_MAX) {
        int r = filter_compile(self);
        if (r < 0)
            return r;
    }
    if (self->database)
        return hs_scan(self->database, text, (unsigned)size, 0, self->scratch, candidate_add,
                       &(collection){self, found, count}) == HS_SUCCESS
                   ? 0
                   : -EIO;
    for (uint32_t i = 0; i < self->count; i++)
        found[(*count)++] = (candidate){self->first + i, 0};
    return 0;
}

void filter_clear(filter *self) {
    if (self->scratch)
        hs_free_scratch(pointer_take(&self->scratch));
    if (self->database)
        hs_free_database(pointer_take(&self->database));
}
