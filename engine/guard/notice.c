#include "engine/guard/notice.h"

#include <syslog.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/json_text.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/platform/desktop.h"

enum {
    DESKTOP_NOTICES_MAX = 3,
    NOTIFY_TIMEOUT_MS = 10 * 1000
};

// Gives the command's exit status, or a negative errno.
static int notify_run(const policy *rules, const json_t *words, const json_t *event) {
    auto_strings strings argv = {0};
    size_t index;
    const json_t *word;
    json_array_foreach(words, index, word) {
        const char *text = json_string_value(word), *in_home = text_after(text, "~/");
        if (strings_adopt(&argv, in_home ? path_join(rules->owner.home, in_home) : strdup(text)) <
            0)
            return -ENOMEM;
    }
    auto_free char *encoded = json_to_text(event, JSON_COMPACT);
    auto_free char *line = encoded ? text_format("%s\n", encoded) : NULL;
    if (!line)
        return -ENOMEM;
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = (const char *const *)argv.items,
                                   .as = &rules->owner,
                                   .may_regain = true,
                                   .input_text = line,
                                   .timeout_ms = NOTIFY_TIMEOUT_MS},
                        &result);
    return r < 0 ? r : result.status;
}

void notice_send(const policy *rules, const json_t *event, size_t earlier) {
    const char *path = json_string_value(json_object_get(event, "path"));
    auto_free char *raw =
        text_format("%s: %s", path, json_string_value(json_object_get(event, "detail")));
    auto_free char *printable = raw ? text_printable(raw) : NULL;
    const char *text = printable ? printable : "see `isolation log`";
    log_line("intrusion: %s", text);
    syslog(LOG_AUTHPRIV | LOG_WARNING, "intrusion: %s", text);

    int r = earlier < DESKTOP_NOTICES_MAX
                ? desktop_notify(&rules->owner, "Isolation found an intrusion", text)
                : 0;
    if (r < 0 && r != -ENOENT)
        log_line("cannot show that on the desktop: %s", strerror(-r));
    const json_t *words = json_object_get(json_object_get(rules->merged, "guard"), "notify");
    r = json_array_size(words) > 0 ? notify_run(rules, words, event) : 0;
    if (r < 0)
        log_line("cannot run guard.notify: %s", strerror(-r));
    else if (r > 0)
        log_line("guard.notify exited with %d", r);
}
