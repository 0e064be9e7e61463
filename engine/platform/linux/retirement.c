#include "engine/platform/retirement.h"

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"

enum {
    REMOVAL_TIMEOUT_MS = 30 * 60 * 1000, // a home may hold large caches
    USERDEL_IN_USE = 8
};

static int removal_run(const char *const *argv, failure *why) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = REMOVAL_TIMEOUT_MS}, &result);
    if (r < 0)
        return failure_set(why, r, "cannot run %s: %s", argv[0], strerror(-r));
    if (result.status == 0)
        return 0;
    return failure_set(why, result.status == USERDEL_IN_USE ? -EBUSY : -EIO, "%.*s",
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
}

int retirement_of_agent(const char *name, failure *why) {
    return removal_run((const char *[]){"userdel", "--remove", "--", name, NULL}, why);
}

int retirement_of_group(const char *name, failure *why) {
    return removal_run((const char *[]){"groupdel", "--", name, NULL}, why);
}
