// The worker's side of readings.h: the only code here that sees what is in these files.

#include <ctype.h>
#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/protobuf.h"
#include "engine/base/text.h"
#include "engine/pass/readings.h"

enum {
    POINTER_FILE_MAX = 16 << 20,
    TREE_STATE_MAX = 1 << 30
};

static int record_add(buffer *reply, reading_tag tag, const char *path) {
    return path[0] ? buffer_printf(reply, "%c%s%c", (char)tag, path, '\0') : 0;
}

// Starting git costs a millisecond, and few configs have any of these keys. Git folds their case
// and lets no line break into them.
static bool config_may_point(buffer *text) {
    static const char *const words[] = {"hookspath", "include", "templatedir"};
    for (size_t i = 0; i < text->size; i++)
        text->data[i] = (char)tolower((unsigned char)text->data[i]);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (memmem(text->data, text->size, words[i], strlen(words[i])))
            return true;
    }
    return false;
}

static int setting_add(buffer *reply, const char *key, const char *value) {
    if (text_after(value, "%(prefix)/")) // git's own installation
        return 0;
    const char *optional = text_after(value, ":(optional)");
    value = optional ? optional : value;
    if (text_equal(key, "core.hookspath") || text_equal(key, "init.templatedir"))
        return record_add(reply, READ_HOOKS, value);
    if (text_equal(key, "core.worktree"))
        return record_add(reply, READ_WORK_TREE, value);
    bool includes = text_after(key, "include.") || text_after(key, "includeif.");
    return includes && text_equal(strrchr(key, '.'), ".path")
               ? record_add(reply, READ_INCLUDE, value)
               : 0;
}

static int config_parse(int fd, buffer *reply) {
    if (lseek(fd, 0, SEEK_SET) < 0)
        return last_error();
    const char *argv[] = {"git",           "config", "--file", "-",
                          "--no-includes", "--null", "--list", NULL};
    const char *env[] = {"GIT_CONFIG_NOSYSTEM=1", NULL};
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .env = env, .input = fd}, &result);
    if (r < 0 || result.status != 0)
        return r == -ENOENT ? -ENOEXEC : r < 0 ? r : -EBADMSG;
    // Each setting is "key\nvalue\0", or "key\0" if it has no value.
    const char *end = result.output.data + result.output.size;
    for (char *key = result.output.data, *next; r == 0 && key < end; key = next) {
        next = key + strlen(key) + 1;
        char *value = key;
        strsep(&value, "\n");
        r = value ? setting_add(reply, key, value) : 0;
    }
    return r;
}

// Git writes a path that needs it as a C string.
static void unquote(char *line) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char *out = line;
    for (const char *in = line + 1; *in && *in != '"'; in++) {
        if (*in != '\\' || !in[1]) {
            *out++ = *in;
        } else if (strspn(++in, "01234567") >= 3) {
            *out++ = (char)strtol((char[]){in[0], in[1], in[2], '\0'}, NULL, 8);
            in += 2;
        } else {
            const char *letter = strchr(letters, *in);
            *out++ = *(letter ? &meanings[letter - letters] : in);
        }
    }
    *out = '\0';
}

static int alternates_parse(char *text, buffer *reply) {
    int r = 0;
    for (char *line; r == 0 && (line = strsep(&text, "\n"));) {
        if (line[0] == '#')
            continue;
        if (line[0] == '"')
            unquote(line);
        r = record_add(reply, READ_OBJECTS, line);
    }
    return r;
}

static int path_parse(buffer *text, const char *prefix, buffer *reply) {
    while (text->size > 0 && strchr("\r\n", text->data[text->size - 1]))
        text->data[--text->size] = '\0';
    const char *path = text_after(text->data, prefix);
    return path ? record_add(reply, READ_STORE, path) : 0;
}

// A protocol buffer, in which field 5 holds the ids of the working copy's trees.
static int tree_state_parse(const buffer *text, buffer *reply) {
    enum {
        TREE_IDS = 5,
        ID_MAX = 32
    };
    bytes rest = {text->data, text->size}, id;
    int r;
    while ((r = protobuf_next(&rest, TREE_IDS, &id)) > 0) {
        char hex[2 * ID_MAX + 1];
        if (id.size > ID_MAX)
            return -EBADMSG;
        if (record_add(reply, READ_TREE_ID,
                       sodium_bin2hex(hex, sizeof hex, (const void *)id.data, id.size)) < 0)
            return -ENOMEM;
    }
    return r == 0 && reply->size == 0 ? -EBADMSG : r;
}

int readings_serve(const work *request, buffer *reply) {
    pointer_kind kind;
    if (request->size != sizeof kind || request->fd_count != 1)
        return -EPROTO;
    memcpy(&kind, request->bytes, sizeof kind);
    auto_buffer buffer text = {0};
    int r = fd_read_all(request->fds[0],
                        kind == POINTER_TREE_STATE ? TREE_STATE_MAX : POINTER_FILE_MAX, &text);
    if (r < 0)
        return r;
    switch (kind) {
    case POINTER_GIT_CONFIG:
        return config_may_point(&text) ? config_parse(request->fds[0], reply) : 0;
    case POINTER_TREE_STATE:
        return tree_state_parse(&text, reply);
    case POINTER_ALTERNATES:
        return alternates_parse(text.data, reply);
    default:
        return path_parse(&text, kind == POINTER_GIT_FILE ? "gitdir: " : "", reply);
    }
}
