// The part of view.h that is the same on every system.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/view.h"

int view_target_add(strings *targets, const char *path, const char *needed, failure *why) {
    char *target = realpath(path, NULL);
    if (!target && (errno == ENOENT || errno == ENOTDIR))
        return failure_set(why, -ENOENT, "cannot hide %s: it does not exist", path);
    if (!target)
        return failure_set(why, last_error(), "cannot hide %s: the agent cannot follow it: %s",
                           path, strerror(errno));
    int r = strings_adopt(targets, target);
    if (r == 0 && (text_equal(target, "/") || (needed && path_below(target, needed))))
        return failure_set(why, -EINVAL, "cannot hide %s: no command runs without it", path);
    return r;
}
