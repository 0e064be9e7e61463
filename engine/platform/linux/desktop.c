#include "engine/platform/desktop.h"

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"

enum {
    NOTIFY_TIMEOUT_MS = 5000
};

// notify-send expands backslashes in the body, and the desktop reads it as markup.
static int body_escape(const char *text, buffer *out) {
    int r = buffer_append(out, "", 0);
    for (; r == 0 && *text; text++)
        r = strchr("&<>", *text) ? buffer_printf(out, "&#%d;", *text)
            : *text == '\\'      ? buffer_append(out, "\\\\", 2)
                                 : buffer_append(out, text, 1);
    return r;
}

int desktop_notify(const account *user, const char *summary, const char *text) {
    auto_free char *bus =
        text_format("DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/%u/bus", user->uid);
    auto_buffer buffer body = {0};
    if (!bus || body_escape(text, &body) < 0)
        return -ENOMEM;
    if (access(strchr(bus, '/'), F_OK) < 0)
        return last_error();
    const char *argv[] = {
        "notify-send", "--urgency=critical", "--app-name=Isolation", "--", summary, body.data,
        NULL};
    const char *env[] = {bus, "LC_ALL=C.UTF-8", NULL};
    auto_result command_result result = {0};
    int r = command_run(
        &(command){.argv = argv, .env = env, .as = user, .timeout_ms = NOTIFY_TIMEOUT_MS}, &result);
    return r == 0 && result.status != 0 ? -EIO : r;
}
