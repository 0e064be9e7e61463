#include "engine/base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "engine/base/cleanup.h"

bool text_is_one_of(const char *text, const char *const *choices) {
    while (*choices && !text_equal(text, *choices))
        choices++;
    return *choices;
}

const char *text_after(const char *text, const char *prefix) {
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

char *text_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

// The length of the UTF-8 sequence at `at`, or 0. mbrtoc32 would depend on the locale.
static size_t utf8_decode(const unsigned char *at, uint32_t *point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = at[0];
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc0 || at[0] > 0xf4)
        return 0;
    size_t size = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    *point &= 0xffU >> (size + 1);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[size] || *point > 0x10ffff || surrogate ? 0 : size;
}

static bool is_escape(const unsigned char *at) {
    return at[0] == '\\' && at[1] == 'x' && isxdigit(at[2]) && isxdigit(at[3]);
}

static bool unfit_for_json(const unsigned char *at, uint32_t point) {
    return point == '\\' && is_escape(at);
}

static bool unfit_for_terminal(const unsigned char *at, uint32_t point) {
    (void)at;
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static char *escape(const char *bytes, bool (*unfit)(const unsigned char *, uint32_t)) {
    char *escaped = malloc(strlen(bytes) * 4 + 1);
    if (!escaped)
        return NULL;
    char *out = escaped;
    for (const unsigned char *at = (const unsigned char *)bytes; *at;) {
        uint32_t point;
        size_t size = utf8_decode(at, &point);
        if (size == 0 || unfit(at, point)) {
            out += snprintf(out, 5, "\\x%02x", *at++);
            continue;
        }
        while (size-- > 0)
            *out++ = (char)*at++;
    }
    *out = '\0';
    return escaped;
}

json_t *text_json(const char *bytes) {
    auto_free char *escaped = escape(bytes, unfit_for_json);
    return json_string_nocheck(escaped);
}

json_t *strings_json(const strings *list) {
    json_auto_t *array = json_array();
    strings_foreach(item, list) {
        if (json_array_append_new(array, text_json(item)) < 0)
            return NULL;
    }
    return json_incref(array);
}

char *text_printable(const char *bytes) {
    return escape(bytes, unfit_for_terminal);
}

char *text_unescape(const char *escaped) {
    char *bytes = malloc(strlen(escaped) + 1);
    if (!bytes)
        return NULL;
    char *out = bytes;
    while (*escaped) {
        if (is_escape((const unsigned char *)escaped)) {
            *out++ = (char)strtol((char[]){escaped[2], escaped[3], '\0'}, NULL, 16);
            escaped += 4;
        } else {
            *out++ = *escaped++;
        }
    }
    *out = '\0';
    return bytes;
}

char *text_shell_word(const char *bytes) {
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./:@,";
    if (bytes[0] && bytes[strspn(bytes, plain)] == '\0')
        return strdup(bytes);
    char *word = malloc(strlen(bytes) * 4 + 3);
    if (!word)
        return NULL;
    char *out = stpcpy(word, "'");
    for (; *bytes; bytes++)
        out = stpcpy(out, *bytes == '\'' ? "'\\''" : (char[]){*bytes, '\0'});
    stpcpy(out, "'");
    return word;
}

char *path_join(const char *directory, const char *name) {
    size_t size = strlen(directory);
    char *path = malloc(size + strlen(name) + 2);
    if (!path)
        return NULL;
    char *end = stpcpy(path, directory);
    if (name[0] && size > 0 && end[-1] != '/')
        *end++ = '/';
    stpcpy(end, name);
    return path;
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return strdup(".");
    return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory) {
    const char *rest = text_after(path, directory);
    if (!rest || rest[0] == '\0' || text_equal(directory, "/"))
        return rest;
    return rest[0] == '/' ? rest + 1 : NULL;
}

char *path_expand(const char *path, const char *home, const char *base) {
    const char *in_home = path_below(path, "~");
    if (in_home)
        return path_join(home, in_home);
    return path[0] == '/' ? strdup(path) : path_join(base, path);
}
