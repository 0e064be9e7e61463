#include "cli/dashboard/browser.h"

#include <sys/wait.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

extern char **environ; // NOLINT(readability-redundant-declaration): only some systems declare it

static int signpost_write(browser *self, const char *address) {
    const char *temporary = getenv("TMPDIR");
    auto_free char *directory =
        path_join(temporary && temporary[0] == '/' ? temporary : "/tmp", "isolation-XXXXXX");
    auto_free char *html =
        text_format("<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", address);
    if (!directory || !html || !mkdtemp(directory))
        return last_error();
    self->directory = pointer_take(&directory);
    self->file = path_join(self->directory, "dashboard.html");
    return self->file ? file_replace(self->file, html, strlen(html), 0600) : -ENOMEM;
}

// The browser gets the user's own environment, and an empty LC_ALL keeps their language.
static int opener_start(browser *self) {
    auto_strings strings env = {0};
    int r = getenv("LC_ALL") ? 0 : strings_add(&env, "LC_ALL=");
    for (char **entry = environ; r == 0 && *entry; entry++)
        r = strings_add(&env, *entry);
    const command opener = {.argv = (const char *const[]){BROWSER_OPENER, self->file, NULL},
                            .env = (const char *const *)env.items};
    return r < 0 ? r : command_start(&opener, &self->opener);
}

int browser_open(browser *self, const char *address, failure *why) {
    int r = signpost_write(self, address);
    if (r < 0)
        return failure_set(why, r, "cannot write a temporary file: %s", strerror(-r));
    r = opener_start(self);
    return r < 0 ? failure_set(why, r, "cannot start " BROWSER_OPENER ": %s", strerror(-r)) : 0;
}

int browser_reap(browser *self, failure *why) {
    int status;
    if (self->opener <= 0 || waitpid(self->opener, &status, WNOHANG) <= 0)
        return 0;
    self->opener = 0;
    return status == 0 ? 0 : failure_set(why, -EIO, BROWSER_OPENER " could not open a browser");
}

void browser_clear(browser *self) {
    // What cannot be removed holds a token that no longer works.
    if (self->file)
        (void)unlink(self->file);
    if (self->directory)
        (void)rmdir(self->directory);
    free(pointer_take(&self->file));
    free(pointer_take(&self->directory));
}
