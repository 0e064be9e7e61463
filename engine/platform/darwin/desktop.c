#include "engine/platform/desktop.h"

#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"

enum {
    NOTIFY_TIMEOUT_MS = 5000
};

// The words are arguments, so that none of them is read as script.
#define SCRIPT \
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"

int desktop_notify(const account *user, const char *summary, const char *text) {
    struct stat console;
    if (stat("/dev/console", &console) < 0)
        return last_error();
    if (console.st_uid != user->uid)
        return -ENOENT;
    auto_free char *uid = text_format("%u", user->uid);
    if (!uid)
        return -ENOMEM;
    // Joining the user's session takes root, and leaves the ids as they are.
    const char *argv[] = {
        "launchctl", "asuser", uid,  "/usr/bin/sudo", "-u", user->name, "--", "/usr/bin/osascript",
        "-e",        SCRIPT,   "--", summary,         text, NULL};
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = NOTIFY_TIMEOUT_MS}, &result);
    return r == 0 && result.status != 0 ? -EIO : r;
}
