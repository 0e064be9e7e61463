// The text passes through a window. The filters name the rules that may match in it, and the
// matcher goes over it for those alone. A match is counted in the window that owns its start: the
// last AHEAD bytes are left to the next one, which also keeps BEHIND bytes to look back at.
// Surer rules go first and claim their bytes, so that a token is not found again as "some value".

#include "engine/scan/scanner.h"
#include "engine/base/json_text.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/filter.h"
#include "engine/scan/matcher.h"

enum {
    BEHIND = MARKER_REACH,
    AHEAD = SCAN_REACH + MARKER_REACH,
    WINDOW = BEHIND + AHEAD + SCAN_BLOCK,
    FIRST_READ = 32 << 10, // all that is read of a binary file
    BINARY_PROBE = 8000,   // a NUL this early makes a file binary, to git as well
};

typedef struct {
    compiled_rule code;
    bool off;
    uint64_t run;    // in which the next two were set
    uint64_t resume; // where in the text its last match ended
    finding *found;
} rule_state;

struct scanner {
    json_t *settings;
    scan_rule *rules; // the built-in ones, then the host's
    rule_state *states;
    size_t count;
    filter filters[2];
    matcher matcher;
    candidate *candidates;
    const scan_rule *stuck;

    uint64_t run;
    scan_depth depth;
    finding *findings;
    size_t finding_count;

    excerpt window;
    uint64_t offset, lines; // of the text before the window
    bool claimed;
    char text[WINDOW];
    unsigned char claims[WINDOW]; // if `claimed`, the confidence of what matched each byte
};

static void rules_disable(scanner *self, const char *name) {
    for (size_t i = 0; name && i < self->count; i++)
        self->states[i].off |= text_equal(self->rules[i].name, name);
}

static int rules_gather(scanner *self) {
    const json_t *added = json_object_get(self->settings, "rules"), *item;
    size_t i, built_in = built_in_rules.count, count = built_in + json_array_size(added);
    if (!(self->rules = calloc(count, sizeof *self->rules)) ||
        !(self->states = calloc(count, sizeof *self->states)) ||
        !(self->candidates = calloc(count, sizeof *self->candidates)) ||
        !(self->findings = calloc(count, sizeof *self->findings)))
        return -ENOMEM;
    self->count = count;
    memcpy(self->rules, built_in_rules.rules, built_in * sizeof *self->rules);
    json_array_foreach(added, i, item) {
        self->rules[built_in + i] = scan_rule_of(item);
    }
    json_array_foreach(json_object_get(self->settings, "disable"), i, item) {
        rules_disable(self, json_string_value(item));
    }
    self->filters[0] = (filter){.rules = self->rules, .count = (uint32_t)built_in};
    self->filters[1] = (filter){
        .rules = self->rules, .first = (uint32_t)built_in, .count = (uint32_t)(count - built_in)};
    return filter_load(&self->filters[0], built_in_rules.database, built_in_rules.database_size);
}

int scanner_open(const char *settings, scanner **out) {
    auto_scanner scanner *self = calloc(1, sizeof *self);
    if (!self ||
        (settings && !(self->settings = json_from_text(settings, strlen(settings), 0, NULL))))
        return -ENOMEM;
    int r = rules_gather(self);
    if (r < 0 || (r = matcher_init(&self->matcher)) < 0)
        return r;
    *out = pointer_take(&self);
    return 0;
}

void scanner_close(scanner **slot) {
    scanner *self = pointer_take(slot);
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        compiled_rule_clear(&self->states[i].code);
    for (size_t i = 0; i < COUNT_OF(self->filters); i++)
        filter_clear(&self->filters[i]);
    matcher_clear(&self->matcher);
    json_decref(self->settings);
    free(self->rules);
    free(self->states);
    free(self->candidates);
    free(self->findings);
    free(self);
}

const scan_rule *scanner_next_rule(const scanner *self, size_t *position) {
    while (*position < self->count && self->states[*position].off)
        ++*position;
    return *position < self->count ? &self->rules[(*position)++] : NULL;
}

const scan_rule *scanner_stuck_rule(const scanner *self) {
    return self->stuck;
}

// In runs of a fixed length, which the compiler turns into vector code.
static uint64_t lines_count(const char *text, size_t size) {
    uint64_t count = 0;
    for (; size >= 128; text += 128, size -= 128) {
        unsigned char run = 0;
        for (size_t i = 0; i < 128; i++)
            run = (unsigned char)(run + (text[i] == '\n'));
        count += run;
    }
    while (size > 0)
        count += text[--size] == '\n';
    return count;
}

static void match_claim(scanner *self, const match *found, confidence level) {
    if (!self->claimed)
        memset(self->claims, 0, self->window.size);
    self->claimed = true;
    for (size_t i = found->start; i < found->end; i++)
        self->claims[i] = self->claims[i] > level ? self->claims[i] : (unsigned char)level;
}

static void match_count(scanner *self, size_t index, const match *found) {
    rule_state *state = &self->states[index];
    if (!state->found) {
        state->found = &self->findings[self->finding_count++];
        *state->found = (finding){.rule = &self->rules[index],
                                  .line = self->lines + lines_count(self->text, found->start) + 1};
    }
    state->found->count++;
}

static bool scan_is_decided(const scanner *self) {
    return self->depth == SCAN_FIRST_HIGH && self->finding_count > 0;
}

// The window owns the matches that start before `owned`.
static int match_weigh(scanner *self, size_t index, const match *found, size_t owned) {
    const scan_rule *rule = &self->rules[index];
    bool built_in = index < built_in_rules.count;
    if (found->start < owned)
        self->states[index].resume = self->offset + found->end;
    if (built_in && self->claimed && self->claims[found->value_end - 1] > rule->confidence)
        return 0;
    int r = matcher_confirm(&self->matcher, rule, &self->states[index].code, built_in, self->window,
                            found);
    if (r <= 0)
        return r;
    match_claim(self, found, rule->confidence);
    if (found->start < owned && !match_is_allowed(self->window, found))
        match_count(self, index, found);
    return 0;
}

static int candidate_try(scanner *self, candidate next, size_t owned) {
    rule_state *state = &self->states[next.rule];
    if (state->run != self->run)
        *state = (rule_state){.code = state->code, .run = self->run};
    size_t from = self->window.starts ? 0 : BEHIND;
    if (next.end > from + SCAN_REACH)
        from = next.end - SCAN_REACH;
    if (state->resume > self->offset + from)
        from = (size_t)(state->resume - self->offset);
    const scan_rule *rule = self->stuck = &self->rules[next.rule];
    int r = 0;
    for (match found; r == 0 && !scan_is_decided(self); from = found.end) {
        if ((r = matcher_find(&self->matcher, rule, &state->code, self->window, from, &found)) <= 0)
            break;
        r = match_weigh(self, next.rule, &found, owned);
    }
    return r;
}

static int window_scan(scanner *self) {
    size_t count = 0, owned = self->window.size - (self->window.ends ? 0 : AHEAD);
    int r = 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(self->filters); i++)
        r = filter_run(&self->filters[i], self->text, self->window.size, self->candidates, &count);
    confidence least = self->depth == SCAN_FIRST_HIGH ? CONFIDENCE_HIGH : CONFIDENCE_LOW;
    for (confidence level = CONFIDENCE_HIGH; level >= least; level--) {
        for (const candidate *at = self->candidates; r == 0 && at < self->candidates + count;
             at++) {
            if (self->rules[at->rule].confidence == level && !self->states[at->rule].off)
                r = candidate_try(self, *at, owned);
        }
    }
    return r;
}

static void window_advance(scanner *self) {
    size_t kept = BEHIND + AHEAD, passed = self->window.size - kept;
    self->lines += lines_count(self->text, passed);
    self->offset += passed;
    memmove(self->text, self->text + passed, kept);
    if (self->claimed) {
        memmove(self->claims, self->claims + passed, kept);
        memset(self->claims + kept, 0, sizeof self->claims - kept);
    }
    self->window = (excerpt){.bytes = self->text, .size = kept};
}

static int window_fill(scanner *self, source *text, size_t room) {
    ssize_t size = source_read(text, self->text + self->window.size, room);
    if (size < 0)
        return (int)size;
    self->window.size += (size_t)size;
    self->window.ends = text->ended;
    return 0;
}

int scanner_run(scanner *self, source *text, scan_depth depth, scan_outcome *out) {
    self->run++;
    self->depth = depth;
    self->finding_count = self->offset = self->lines = 0;
    self->claimed = false;
    self->window = (excerpt){.bytes = self->text, .starts = true};
    int r = window_fill(self, text, FIRST_READ);
    size_t probed = self->window.size < BINARY_PROBE ? self->window.size : BINARY_PROBE;
    bool binary = memchr(self->text, '\0', probed);
    if (r == 0 && !binary)
        r = window_fill(self, text, SCAN_BLOCK - FIRST_READ);
    while (r == 0 && !binary && (r = window_scan(self)) == 0 && !self->window.ends &&
           !scan_is_decided(self)) {
        window_advance(self);
        r = window_fill(self, text, SCAN_BLOCK);
    }
    *out = (scan_outcome){binary, self->findings, self->finding_count};
    return r;
}
