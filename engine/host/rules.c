#include "engine/host/rules.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

#define BLANKS " \t\r"

// Joins continued lines, and drops comments, quotes, escapes and the lists that follow `setenv`.
static void doas_flatten(char *text) {
    char *out = text;
    bool quoted = false, listed = false;
    for (const char *at = text; *at; at++) {
        char byte = *at;
        if (byte == '"') {
            quoted = !quoted;
            continue;
        }
        if (byte == '#' && !quoted) {
            at += strcspn(at, "\n") - 1;
            continue;
        }
        if (byte == '\\' && at[1]) {
            byte = *++at;
            if (byte == '\n')
                continue;
        } else if (byte == '\n') {
            quoted = listed = false;
        } else if (!quoted && (byte == '{' || byte == '}')) {
            listed = byte == '{';
            byte = ' ';
        }
        if (!listed)
            *out++ = byte;
    }
    *out = '\0';
}

static bool doas_is_option(const char *word) {
    static const char *const options[] = {"nopass", "nolog", "persist", "keepenv", "setenv"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (text_equal(word, options[i]))
            return true;
    }
    return false;
}

bool doas_permits(char *text, const identity *agent) {
    doas_flatten(text);
    for (char *line; (line = strsep(&text, "\n"));) {
        char *position = NULL;
        const char *word = strtok_r(line, BLANKS, &position);
        if (!word || !text_equal(word, "permit"))
            continue;
        do
            word = strtok_r(NULL, BLANKS, &position);
        while (word && doas_is_option(word));
        if (word && (word[0] == ':' ? strings_contain(&agent->groups, word + 1)
                                    : strings_contain(&agent->users, word)))
            return true;
    }
    return false;
}

static bool line_quotes(const char *line, const strings *names) {
    strings_foreach(name, names) {
        for (const char *at = line; *at && (at = strstr(at + 1, name));) {
            if (strchr("\"'`", at[-1]) && at[strlen(name)] == at[-1])
                return true;
        }
    }
    return false;
}

// A pkla identity is a pattern. Distributions give "*" what every user may do, so it names nobody.
static bool pattern_names(const char *pattern, const strings *names) {
    strings_foreach(name, names) {
        if (pattern && !text_equal(pattern, "*") && fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

bool polkit_names(char *text, const identity *agent) {
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, BLANKS);
        if (line[0] == '#' || text_after(line, "//"))
            continue;
        if (line_quotes(line, &agent->users) || line_quotes(line, &agent->groups))
            return true;
        for (const char *word; (word = strsep(&line, BLANKS "=;,\"'`"));) {
            if (pattern_names(text_after(word, "unix-user:"), &agent->users) ||
                pattern_names(text_after(word, "unix-group:"), &agent->groups))
                return true;
        }
    }
    return false;
}

// Dates, plugins, groups from elsewhere, netgroups, and IPv4 and IPv6 addresses.
static bool sudoers_line_varies(const char *line) {
    static const char *const signs[] = {
        "*NOTBEFORE*",    "*NOTAFTER*",
        "*group_plugin*", "*%:*",
        "*+[!=]*",        "*[0-9].[0-9]*.[0-9]*",
        "*::*",           "*[0-9a-fA-F]:[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F]*",
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (fnmatch(signs[i], line, 0) != FNM_NOMATCH)
            return true;
    }
    return false;
}

static int include_add(char *line, const char *directory, strings *paths) {
    char *position = NULL;
    strtok_r(line, BLANKS, &position);
    const char *path = strtok_r(NULL, BLANKS, &position);
    if (!path || strpbrk(path, "%\"\\"))
        return -ENOTSUP;
    return strings_adopt(paths, path[0] == '/' ? strdup(path) : path_join(directory, path));
}

int sudoers_includes(char *text, const char *directory, strings *paths) {
    int r = 0;
    for (char *line; r == 0 && (line = strsep(&text, "\n"));) {
        line += strspn(line, BLANKS);
        bool comment = line[0] == '#' && !isdigit((unsigned char)line[1]); // "#1000" is a uid
        if (text_after(line, "@include") || text_after(line, "#include"))
            r = include_add(line, directory, paths);
        else if (!comment && sudoers_line_varies(line))
            r = -ENOTSUP;
    }
    return r;
}

int rules_list(const char *directory, strings *paths) {
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, NULL), r = 0;
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : last_error();
    for (int i = 0; i < count; i++) {
        if (r == 0 && entries[i]->d_name[0] != '.')
            r = strings_adopt(paths, path_join(directory, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return r;
}
