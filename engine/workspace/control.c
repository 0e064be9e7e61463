// Which of the changed files the owner's tools would obey once the work is merged.

#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/review.h"

bool path_is_control(const globs *names, const char *repository, const char *hooks,
                     const char *path) {
    // A link in place of a directory above the hooks replaces them too.
    if (hooks && (path_below(path, hooks) || path_below(hooks, path)))
        return true;
    char whole[PATH_MAX * 2];
    size_t root_size = strlen(repository);
    if (root_size + strlen(path) + 2 > sizeof whole)
        return true;
    stpcpy(stpcpy(stpcpy(whole, repository), "/"), path);
    for (char *slash; (slash = strrchr(whole + root_size, '/'));) {
        *slash = '\0';
        if (TEXT_IS_ONE_OF(slash + 1, ".gitattributes", ".lfsconfig", ".githooks") ||
            globs_match(names, whole, root_size, slash + 1))
            return true;
    }
    return false;
}

int hooks_directory_find(lane_job *job, const lane *self, char **out) {
    auto_buffer buffer values = {0};
    int r = lane_run(job, self,
                     &(lane_call){.as = AS_OWNER,
                                  .words = WORDS("git", "config", "-z", "--type=path", "--get-all",
                                                 "core.hooksPath"),
                                  .own_config = true,
                                  .may_fail = true},
                     &values);
    // The last is our own, from the command line.
    char *value = NULL, *last = NULL;
    pieces_foreach(each, &values, '\0') {
        value = last;
        last = each;
    }
    if (r < 0 || !value)
        return r < 0 ? r : 0;
    for (size_t size = strlen(value); size > 1 && value[size - 1] == '/';)
        value[--size] = '\0';
    const char *below = value[0] == '/' ? path_below(value, self->repository) : value;
    while (below && text_after(below, "./"))
        below += 2;
    return !below || !below[0] || (*out = strdup(below)) ? 0 : -ENOMEM;
}
