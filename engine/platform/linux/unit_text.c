#include "engine/platform/linux/unit_text.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/platform/process.h"

static const char *const placeholders[] = {"@BINDIR@", "@CONFIG@", "@STATE@", "@SOCKET@"};

// systemd has no way to write most of these in a program's path, and each setting has its own
// rules for the rest.
static int value_add(strings *values, const char *path, failure *why) {
    auto_free char *absolute = path_absolute(path);
    auto_free char *printable = absolute ? text_printable(absolute) : NULL;
    if (!printable)
        return last_error();
    if (!text_equal(absolute, printable) || strpbrk(absolute, "\"'\\$%"))
        return failure_set(why, -EINVAL,
                           "a unit cannot name %s; choose a path without quotes, backslashes, "
                           "control characters, $ and %%",
                           absolute);
    return strings_add(values, absolute);
}

int unit_values_find(const locations *where, strings *out, failure *why) {
    auto_free char *program = process_program_path();
    auto_free char *directory = program ? path_parent(program) : NULL;
    const char *paths[COUNT_OF(placeholders)] = {directory, where->config, where->state,
                                                 where->socket};
    int r = directory ? 0 : last_error();
    for (size_t i = 0; r == 0 && i < COUNT_OF(paths); i++)
        r = value_add(out, paths[i], why);
    return r;
}

static int placeholder_fill(const char **at, const strings *values, buffer *out) {
    for (size_t i = 0; i < COUNT_OF(placeholders); i++) {
        const char *rest = text_after(*at, placeholders[i]);
        if (rest) {
            *at = rest;
            return buffer_append(out, values->items[i], strlen(values->items[i]));
        }
    }
    return buffer_append(out, (*at)++, 1);
}

char *unit_text_new(const char *template, const strings *values) {
    auto_buffer buffer text = {0};
    for (const char *at = template; *at;) {
        size_t plain = strcspn(at, "@");
        if (buffer_append(&text, at, plain) < 0)
            return NULL;
        at += plain;
        if (*at && placeholder_fill(&at, values, &text) < 0)
            return NULL;
    }
    return pointer_take(&text.data);
}

bool unit_text_is_ours(const char *text) {
    return text_after(text, "# Installed by Isolation") != NULL;
}

int unit_text_locations(const char *text, strings *out) {
    static const char *const options[] = {" --config \"", " --state \"", " --socket \""};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *path = strstr(text, options[i]);
        if (!path)
            return -EBADMSG;
        path += strlen(options[i]);
        if (strings_adopt(out, strndup(path, strcspn(path, "\"\n"))) < 0)
            return -ENOMEM;
    }
    return 0;
}
