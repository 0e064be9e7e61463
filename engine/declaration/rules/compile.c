// compile-rules OUTPUT FILE...: writes the catalog's rules as a C table, with their filters as a
// Vectorscan database. The programs then start with nothing to compile and no cache to trust.
// docs/scanner.md describes the files.

#include <hs.h>
#include <sodium.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/declaration/scan_rules.h"

enum {
    RULES_MAX = 1024,
    FILE_MAX = 1 << 20
};

#define DEFAULT_ENTROPY 2.5

typedef struct {
    FILE *output;
    json_t *definitions;
    strings names, filters;
    crypto_hash_sha256_state digest;
    failure why;
} compiler;

static const char *member_text(const json_t *entry, const char *key) {
    return json_string_value(json_object_get(entry, key));
}

// Replaces each <NAME> that is defined. `text` may be NULL after a failed allocation.
static char *definitions_expand(const compiler *self, const char *text) {
    auto_buffer buffer out = {0};
    int r = text ? buffer_append(&out, "", 0) : -ENOMEM;
    while (r == 0 && *text) {
        size_t size = *text == '<' ? strcspn(text + 1, ">") : 0;
        const char *meaning =
            json_string_value(json_object_getn(self->definitions, text + 1, size));
        r = meaning ? buffer_append(&out, meaning, strlen(meaning)) : buffer_append(&out, text, 1);
        text += meaning ? size + 2 : 1;
    }
    return r < 0 ? NULL : pointer_take(&out.data);
}

static void text_write(const compiler *self, const char *field, const char *text) {
    if (!text)
        return;
    fprintf(self->output, " .%s = \"", field);
    for (; *text; text++)
        fprintf(self->output, strchr("\\\"?", *text) ? "\\%c" : "%c", *text);
    fputs("\",", self->output);
}

static int pattern_write(compiler *self, const char *name, const char *field, const char *text) {
    auto_free char *pattern = definitions_expand(self, text);
    failure cause = {"out of memory"};
    pcre2_code *code;
    int r = pattern ? rule_pattern_compile(pattern, &code, &cause) : -ENOMEM;
    if (r < 0)
        return failure_set(&self->why, r, "%s: %s: %s", name, field, cause.text);
    pcre2_code_free(code);
    text_write(self, field, pattern);
    return 0;
}

// A rule is a token that stands alone, a value that is assigned to a keyword, or any pattern.
static char *pattern_of(const json_t *entry, const char *start, const char *end) {
    const char *token = member_text(entry, "token"), *keyword = member_text(entry, "keyword");
    const char *value = member_text(entry, "value"), *pattern = member_text(entry, "pattern");
    if (token)
        return text_format("%s(?:%s)%s", start, token, end);
    if (keyword && value)
        return text_format("(?i:%s)<ASSIGN>(?:%s)%s", keyword, value, end);
    return pattern ? strdup(pattern) : NULL;
}

static int rule_write(compiler *self, const json_t *entry) {
    const char *name = member_text(entry, "name"), *unless = member_text(entry, "unless");
    const char *description = member_text(entry, "description");
    const char *given = member_text(entry, "filter");
    const json_t *entropy = json_object_get(entry, "entropy");
    auto_free char *pattern = pattern_of(entry, "<START>", "<END>");
    auto_free char *filter = given ? strdup(given) : pattern_of(entry, "", "");
    confidence level;
    if (!name || !description || !pattern || strlen(name) >= RULE_NAME_SIZE ||
        !confidence_parse(member_text(entry, "confidence"), &level) ||
        strings_contain(&self->names, name) || self->names.count == RULES_MAX)
        return failure_set(&self->why, -EINVAL, "%s is incomplete or repeated",
                           name ? name : "a rule");
    if (strings_add(&self->names, name) < 0 ||
        strings_adopt(&self->filters, definitions_expand(self, filter)) < 0)
        return -ENOMEM;
    fprintf(self->output, "{.confidence = %d, .entropy = %g, .bech32 = %d,", level,
            entropy ? json_number_value(entropy) : DEFAULT_ENTROPY,
            json_is_true(json_object_get(entry, "bech32")));
    text_write(self, "name", name);
    text_write(self, "description", description);
    text_write(self, "filter", self->filters.items[self->filters.count - 1]);
    int r = pattern_write(self, name, "pattern", pattern);
    if (r == 0 && unless)
        r = pattern_write(self, name, "unless", unless);
    fputs("},\n", self->output);
    return r;
}

static int file_compile(compiler *self, const char *path) {
    auto_buffer buffer text = {0};
    int r = file_read(path, FILE_MAX, &text);
    if (r < 0)
        return failure_set(&self->why, r, "%s: %s", path, strerror(-r));
    crypto_hash_sha256_update(&self->digest, (const unsigned char *)text.data, text.size);
    json_error_t error;
    json_auto_t *document = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!document)
        return failure_set(&self->why, -EINVAL, "%s:%d: %s", path, error.line, error.text);
    if (json_integer_value(json_object_get(document, "version")) != 1)
        return failure_set(&self->why, -EINVAL, "%s: \"version\" must be 1", path);
    if (!self->definitions)
        self->definitions = json_incref(json_object_get(document, "definitions"));
    const json_t *entries = json_object_get(document, "rules");
    for (size_t i = 0; r == 0 && i < json_array_size(entries); i++)
        r = rule_write(self, json_array_get(entries, i));
    return r;
}

static int database_compile(compiler *self, hs_database_t **out) {
    unsigned flags[RULES_MAX], ids[RULES_MAX], count = (unsigned)self->filters.count;
    for (unsigned i = 0; i < count; i++) {
        flags[i] = HS_FLAG_SINGLEMATCH | HS_FLAG_PREFILTER;
        ids[i] = i;
    }
    // No optional CPU feature, since the programs may run on another machine than this one.
    const hs_platform_info_t any = {.tune = HS_TUNE_FAMILY_GENERIC};
    hs_compile_error_t *error;
    if (hs_compile_multi((const char *const *)self->filters.items, flags, ids, count, HS_MODE_BLOCK,
                         &any, out, &error) == HS_SUCCESS)
        return 0;
    failure_describe(&self->why, "%s: %s",
                     error->expression < 0 ? "Vectorscan" : self->names.items[error->expression],
                     error->message);
    hs_free_compile_error(error);
    return -EINVAL;
}

static int database_write(compiler *self) {
    hs_database_t *database;
    int r = database_compile(self, &database);
    if (r < 0)
        return r;
    auto_free char *bytes = NULL;
    size_t size = 0;
    r = hs_serialize_database(database, &bytes, &size) == HS_SUCCESS ? 0 : -ENOMEM;
    hs_free_database(database);
    fputs("static const unsigned char database[] = {\n", self->output);
    for (size_t i = 0; i < size; i++)
        fprintf(self->output, "%d,%s", (unsigned char)bytes[i], i % 32 == 31 ? "\n" : "");
    fputs("};\n", self->output);
    return r;
}

static int catalog_write(compiler *self, char **paths) {
    int r = 0;
    fputs("#include \"engine/declaration/scan_rules.h\"\nstatic const scan_rule rules[] = {\n",
          self->output);
    for (; r == 0 && *paths; paths++)
        r = file_compile(self, *paths);
    fputs("};\n", self->output);
    if (r < 0 || (r = database_write(self)) < 0)
        return r;
    unsigned char digest[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof digest + 1];
    crypto_hash_sha256_final(&self->digest, digest);
    fprintf(self->output,
            "const scan_catalog built_in_rules = {.rules = rules, .count = %zu,\n"
            ".database = database, .database_size = sizeof database,",
            self->names.count);
    text_write(self, "digest", sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
    r = pattern_write(self, "definitions", "placeholder", "<PLACEHOLDER>");
    fputs("};\n", self->output);
    return r;
}

int main(int argc, char **argv) {
    compiler self = {.output = argc > 2 ? fopen(argv[1], "w") : NULL};
    crypto_hash_sha256_init(&self.digest);
    int r = self.output ? catalog_write(&self, argv + 2) : argc > 2 ? last_error() : -EINVAL;
    if (self.output && (ferror(self.output) | fclose(self.output)) && r == 0)
        r = -EIO;
    if (r < 0)
        log_line("compile-rules: %s", self.why.text[0] ? self.why.text : strerror(-r));
    json_decref(self.definitions);
    strings_clear(&self.names);
    strings_clear(&self.filters);
    return r < 0;
}
