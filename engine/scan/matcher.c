#include "engine/scan/matcher.h"

#include <string.h>

#include "engine/base/cleanup.h"
#include "engine/scan/value.h"

enum {
    GROUPS_MAX = 16,
    STACK_FIRST = 32 << 10,
    STACK_MAX = 4 << 20,
    HEAP_MAX_KIB = 8 << 10,
};

int matcher_init(matcher *self) {
    self->data = pcre2_match_data_create(GROUPS_MAX, NULL);
    self->context = pcre2_match_context_create(NULL);
    if (!self->data || !self->context)
        return -ENOMEM;
    pcre2_set_heap_limit(self->context, HEAP_MAX_KIB);
    return 0;
}

void matcher_clear(matcher *self) {
    pcre2_match_data_free(self->data);
    pcre2_match_context_free(self->context);
    pcre2_jit_stack_free(self->stack);
    pcre2_code_free(self->placeholder);
}

void compiled_rule_clear(compiled_rule *self) {
    pcre2_code_free(self->pattern);
    pcre2_code_free(self->unless);
}

static bool stack_enlarge(matcher *self) {
    if (self->stack || !(self->stack = pcre2_jit_stack_create(STACK_FIRST, STACK_MAX, NULL)))
        return false;
    pcre2_jit_stack_assign(self->context, NULL, self->stack);
    return true;
}

static int pattern_search(matcher *self, const char *pattern, pcre2_code **code, excerpt text,
                          size_t from) {
    int r;
    if (!*code) {
        if ((r = rule_pattern_compile(pattern, code, NULL)) < 0)
            return r;
        (void)pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE); // without it, PCRE2 interprets
    }
    uint32_t options =
        PCRE2_NOTEMPTY | (text.starts ? 0 : PCRE2_NOTBOL) | (text.ends ? 0 : PCRE2_NOTEOL);
    do
        r = pcre2_match(*code, (PCRE2_SPTR)text.bytes, text.size, from, options, self->data,
                        self->context);
    while (r == PCRE2_ERROR_JIT_STACKLIMIT && stack_enlarge(self));
    if (r >= 0)
        return r ? r : GROUPS_MAX;
    return r == PCRE2_ERROR_NOMATCH ? 0 : r == PCRE2_ERROR_NOMEMORY ? -ENOMEM : -E2BIG;
}

int matcher_find(matcher *self, const scan_rule *rule, compiled_rule *code, excerpt text,
                 size_t from, match *out) {
    int groups = pattern_search(self, rule->pattern, &code->pattern, text, from);
    if (groups <= 0)
        return groups;
    const PCRE2_SIZE *at = pcre2_get_ovector_pointer(self->data);
    if (at[1] <= from || at[0] > at[1]) // \K can do this
        return -E2BIG;
    *out = (match){at[0], at[1], at[0], at[1], false};
    for (size_t i = 1; i < (size_t)groups && !out->has_random_part; i++) {
        if (at[2 * i] != PCRE2_UNSET)
            *out = (match){at[0], at[1], at[2 * i], at[2 * i + 1], true};
    }
    return 1;
}

static excerpt excerpt_part(excerpt text, size_t start, size_t end) {
    return (excerpt){text.bytes + start, end - start, true, true};
}

int matcher_confirm(matcher *self, const scan_rule *rule, compiled_rule *code, bool built_in,
                    excerpt text, const match *found) {
    excerpt whole = excerpt_part(text, found->start, found->end);
    excerpt value = excerpt_part(text, found->value, found->value_end);
    if (value_entropy(value.bytes, value.size) < rule->entropy ||
        (rule->bech32 && !value_is_bech32(whole.bytes, whole.size)))
        return 0;
    int r = rule->unless ? pattern_search(self, rule->unless, &code->unless, whole, 0) : 0;
    if (r == 0 && built_in && found->has_random_part)
        r = pattern_search(self, built_in_rules.placeholder, &self->placeholder, value, 0);
    return r < 0 ? r : r == 0;
}

static bool ends_line(char byte) {
    return byte == '\n' || byte == '\r';
}

bool match_is_allowed(excerpt text, const match *found) {
    static const char *const markers[] = {"isolation:allow", "gitleaks:allow"};
    size_t start = found->start > MARKER_REACH ? found->start - MARKER_REACH : 0;
    size_t end = text.size - found->end > MARKER_REACH ? found->end + MARKER_REACH : text.size;
    if (!memmem(text.bytes + start, end - start, ":allow", strlen(":allow")))
        return false;
    size_t from = found->start, to = found->end - 1;
    while (from > start && !ends_line(text.bytes[from - 1]))
        from--;
    while (to < end && !ends_line(text.bytes[to]))
        to++;
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        if (memmem(text.bytes + from, to - from, markers[i], strlen(markers[i])))
            return true;
    }
    return false;
}
