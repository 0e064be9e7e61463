#include "engine/platform/darwin/plist.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

typedef struct {
    const char *from, *to;
} replacement;

static const replacement escapes[] = {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}};
static const replacement unescapes[] = {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}};

// In one pass, so that what is put in is not looked at again. NULL for no text or no memory.
static char *text_replace(const char *text, const replacement *table, size_t count) {
    auto_buffer buffer out = {0};
    int r = text ? buffer_append(&out, "", 0) : -ENOMEM;
    while (r == 0 && *text) {
        const replacement *each = table;
        while (each < table + count && !text_after(text, each->from))
            each++;
        if (each == table + count) {
            r = buffer_append(&out, text++, 1);
            continue;
        }
        r = each->to ? buffer_append(&out, each->to, strlen(each->to)) : -ENOMEM;
        text += strlen(each->from);
    }
    return r < 0 ? NULL : pointer_take(&out.data);
}

static char *escape(const char *text) {
    return text_replace(text, escapes, COUNT_OF(escapes));
}

char *plist_fill(const char *template, const plist_values *values) {
    auto_free char *programs = escape(values->programs), *config = escape(values->config);
    auto_free char *state = escape(values->state), *socket = escape(values->socket);
    auto_free char *interval = text_format("%lld", values->interval);
    const replacement table[] = {{"@BINDIR@", programs},
                                 {"@CONFIG@", config},
                                 {"@STATE@", state},
                                 {"@SOCKET@", socket},
                                 {"@INTERVAL@", interval}};
    return text_replace(template, table, COUNT_OF(table));
}

bool plist_is_ours(const char *text) {
    return strstr(text, "\n<!-- Installed by Isolation") != NULL;
}

int plist_locations(const char *text, strings *out) {
    static const char *const options[] = {
        "<string>--config=", "<string>--state=", "<string>--socket="};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *path = strstr(text, options[i]);
        if (!path)
            return -EBADMSG;
        path += strlen(options[i]);
        auto_free char *escaped = strndup(path, strcspn(path, "<"));
        if (strings_adopt(out, text_replace(escaped, unescapes, COUNT_OF(unescapes))) < 0)
            return -ENOMEM;
    }
    return 0;
}
