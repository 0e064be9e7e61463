// Small things that are asked of git in several places.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/programs.h"

enum {
    OVERRIDES_MAX = 1000
};

char *piece_next(buffer *text, size_t *at, char separator) {
    if (*at >= text->size)
        return NULL;
    char *start = text->data + *at, *end = memchr(start, separator, text->size - *at);
    *at = end ? (size_t)(end - text->data) + 1 : text->size;
    if (end)
        *end = '\0';
    return start;
}

int entry_exists(const char *directory, const char *name) {
    auto_free char *path = path_join(directory, name);
    auto_close int fd = path ? walk_pin(path) : -ENOMEM;
    return fd >= 0 ? 1 : fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP ? 0 : fd;
}

// Without its filter, LFS content would look changed.
static const char *harmless_value(const char *key) {
    const char *last = strrchr(key, '.');
    if (text_equal(key, "filter.lfs.process"))
        return "git-lfs filter-process";
    return last && TEXT_IS_ONE_OF(last, ".required", ".enabled") ? "false" : "";
}

static int override_add(strings *env, size_t number, char *key) {
    char *last = strrchr(key, '.');
    if (text_after(key, "hook.") && last && text_equal(last, ".command"))
        memcpy(last, ".enabled", sizeof ".enabled");
    if (strings_adopt(env, text_format("GIT_CONFIG_KEY_%zu=%s", number, key)) < 0)
        return -ENOMEM;
    return strings_adopt(env, text_format("GIT_CONFIG_VALUE_%zu=%s", number, harmless_value(key)));
}

int lane_disarm(lane_job *job, const lane *self, const lane_call *call, strings *env) {
    static const char runners[] = "^(filter\\..*\\.(clean|smudge|process|required)|"
                                  "hook\\..*\\.command|lfs\\.extension\\..*\\.(clean|smudge))$";
    auto_buffer buffer keys = {0};
    int r = lane_run(
        job, self,
        &(lane_call){.as = call->as,
                     .words = WORDS("git", "config", "-z", "--name-only", "--get-regexp", runners),
                     .directory = call->directory,
                     .brief = true,
                     .may_fail = true},
        &keys);
    if (r < 0)
        return r;
    size_t count = 0;
    pieces_foreach(key, &keys, '\0') {
        if (count < OVERRIDES_MAX && override_add(env, count, key) < 0)
            return -ENOMEM;
        count++;
    }
    if (r > 1 || count > OVERRIDES_MAX)
        return failure_set(job->why, LANE_REFUSED, "cannot read the git configuration of %s",
                           call->as == AS_OWNER ? self->repository : self->path);
    return strings_adopt(env, text_format("GIT_CONFIG_COUNT=%zu", count));
}

int lane_refs_update(lane_job *job, const lane *self, const char *commands, bool logged) {
    lane_call call = {.as = AS_OWNER,
                      .words = WORDS("git", "update-ref", "--no-deref", "--stdin",
                                     logged ? "--create-reflog" : NULL),
                      .input = commands};
    auto_strings strings env = {0};
    int r = lane_disarm(job, self, &call, &env);
    call.env = strings_words(&env);
    return r < 0 ? r : lane_run(job, self, &call, NULL);
}

int lane_commits_kept(lane_job *job, const lane *self, const strings *ids) {
    auto_buffer buffer input = {0}, unreached = {0};
    strings_foreach(id, ids) {
        if (!text_equal(id, self->accepted.hex) && buffer_printf(&input, "%s\n", id) < 0)
            return -ENOMEM;
    }
    if (input.size == 0)
        return 1;
    if (self->base.hex[0] && buffer_printf(&input, "^%s\n", self->base.hex) < 0)
        return -ENOMEM;
    // It fails on a commit that the owner lacks. jj's keep-refs also reach what is abandoned.
    int r = lane_run(job, self,
                     &(lane_call){.as = AS_OWNER,
                                  .words = WORDS("git", "rev-list", "--max-count=1", "--stdin",
                                                 "--not", "--exclude=refs/jj/*", "--all"),
                                  .input = input.data,
                                  .may_fail = true},
                     &unreached);
    return r < 0 ? r : r == 0 && unreached.size == 0;
}
