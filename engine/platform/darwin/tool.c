#include "engine/platform/darwin/tool.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    TOOL_TIMEOUT_MS = 30 * 60 * 1000 // removing a home with large caches
};

int tool_run(const char *const *argv, failure *why) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = TOOL_TIMEOUT_MS}, &result);
    if (r < 0)
        return failure_set(why, r, "cannot run %s: %s", argv[0], strerror(-r));
    if (result.status == 0)
        return 0;
    const char *words = result.errors.size > 0 ? result.errors.data : result.output.data;
    return failure_set(why, -EIO, "%s exited with %d: %.*s", argv[0], result.status,
                       (int)strcspn(words, "\n"), words);
}

static int dscl_ask(const char *verb, const char *path, const char *attribute, buffer *out) {
    const char *argv[] = {"dscl", ".", verb, path, attribute, NULL};
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv}, &result);
    if (r < 0)
        return r == -ENOENT ? -EIO : r;
    if (result.status != 0) {
        static const char absent[] = "eDSRecordNotFound";
        return strstr(result.errors.data, absent) || strstr(result.output.data, absent) ? -ENOENT
                                                                                        : -EIO;
    }
    bool lacks = text_after(result.output.data, "No such key");
    return buffer_append(out, result.output.data, lacks ? 0 : result.output.size);
}

int tool_user_read(const char *name, const char *attribute, buffer *out) {
    auto_free char *record = path_join("/Users", name);
    return record ? dscl_ask("-read", record, attribute, out) : -ENOMEM;
}

int tool_records_list(const char *kind, const char *attribute, buffer *out) {
    return dscl_ask("-list", kind, attribute, out);
}

// A name may hold spaces, and the value is the last word.
bool tool_record_next(char **rest, const char **name, const char **value) {
    for (char *line; (line = strsep(rest, "\n"));) {
        char *gap = strrchr(line, ' ');
        if (!gap)
            continue;
        *value = gap + 1;
        while (gap > line && gap[-1] == ' ')
            gap--;
        *gap = '\0';
        *name = line;
        return true;
    }
    return false;
}
