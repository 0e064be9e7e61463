// The `loose-refs` step. jj locks packed-refs whenever it exists, and the agent cannot make a file
// in the top of a git-dir. So the file goes, and git is told not to make it again.

#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"
#include "engine/shared/store.h"
#include "engine/workspace/programs.h"

#define GIT_PATIENCE (3 * SECOND)

static const char *const keys[] = {"gc.packRefs", "maintenance.pack-refs.enabled"};

// Gives git's exit status. No repository is read, only the file.
static int config_run(const visit *self, const store *subject, const char *const *words,
                      buffer *output) {
    auto_strings strings all = {0};
    if (words_add(&all, WORDS("git", "config", "--file")) < 0 ||
        strings_adopt(&all, path_join(subject->origin.git_dir, "config")) < 0 ||
        words_add(&all, words) < 0)
        return -ENOMEM;
    const lane_call call = {AS_OWNER, strings_words(&all), "/", .brief = true,
                            .may_fail = output != NULL};
    return lane_run(self->job, &subject->origin, &call, output);
}

// The value that counts, or JSON's null.
static int setting_read(const visit *self, const store *subject, const char *key, json_t **out) {
    auto_buffer buffer value = {0};
    int r = config_run(self, subject, WORDS("-z", "--get", key), &value);
    if (r > 1)
        return failure_set(self->job->why, LANE_REFUSED, "git cannot read it");
    return r < 0 ? r : (*out = r ? json_null() : text_json(value.data)) ? 0 : -ENOMEM;
}

static bool setting_is_ours(const json_t *value) {
    return json_is_string(value) && text_equal(json_string_value(value), "false");
}

// 1 if it was not right.
static int setting_settle(const visit *self, store *subject, const char *key) {
    json_auto_t *value = NULL;
    int r = setting_read(self, subject, key, &value);
    if (r < 0 || setting_is_ours(value) || !self->fix)
        return r < 0 ? r : !setting_is_ours(value);
    if (json_object_set(json_object_get(subject->record, "settings"), key, value) < 0)
        return -ENOMEM;
    if ((r = stores_save(self->all, self->job->why)) < 0 ||
        (r = config_run(self, subject, WORDS("--replace-all", key, "false"), NULL)) < 0)
        return r;
    // git has put a new file in its place, which is born readable.
    r = visit_refresh(self, subject->origin.git_dir, "config");
    return r < 0 ? r : 1;
}

static void settings_settle(const visit *self, store *subject) {
    inode info = {0};
    int64_t now = inode_clock();
    bool seen = inode_stat(subject->held.git, "config", &info) == 0 && !self->forget &&
                info.changed == subject->config_seen;
    int r = 0, wrong = 0;
    for (size_t i = 0; !seen && r >= 0 && i < COUNT_OF(keys); i++)
        wrong |= r = setting_settle(self, subject, keys[i]);
    if (wrong == 0 && info.changed < now)
        subject->config_seen = info.changed;
    if (r < 0)
        visit_report(self, STEP_LOOSE_REFS, subject->origin.git_dir, "config", ROW_ERROR,
                     r == -ENOMEM ? strerror(ENOMEM) : self->job->why->text, NULL);
    else
        visit_judge(self, STEP_LOOSE_REFS, subject->origin.git_dir, "config",
                    wrong ? "git gc would pack the refs" : NULL, "git gc leaves the refs loose");
}

static int refs_unpack(const visit *self, const store *subject) {
    char agent[24];
    (void)snprintf(agent, sizeof agent, "%u", (unsigned)subject->held.ids.agent);
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + (self->prompt ? 0 : GIT_PATIENCE);
    for (;; clock_pause(50 * MILLISECOND)) {
        int r = chore_run(chore_unpack_refs, &self->job->rules->owner,
                          WORDS(subject->origin.git_dir, agent), NULL, self->job->why);
        if (r != -EAGAIN || clock_now(CLOCK_MONOTONIC) >= deadline)
            return r;
    }
}

void refs_settle(visit *self, store *subject) {
    const char *git_dir = subject->origin.git_dir;
    settings_settle(self, subject);
    int r = inode_stat(subject->held.git, "packed-refs", &(inode){0});
    bool packed = r != -ENOENT;
    r = packed && self->fix ? refs_unpack(self, subject) : 0;
    if (r == -EAGAIN && self->prompt)
        self->left |= PART_REFS;
    else if (r < 0)
        visit_report(self, STEP_LOOSE_REFS, git_dir, "packed-refs", ROW_ERROR, self->job->why->text,
                     r == -EAGAIN ? "if no git is at work there, delete the lock; then " APPLY
                                  : NULL);
    else
        visit_judge(self, STEP_LOOSE_REFS, git_dir, "packed-refs",
                    packed ? "it exists, so the agent's jj cannot commit" : NULL,
                    "the refs are loose");
}

// What the owner has set to something else since then stays.
static int setting_restore(const visit *self, const store *subject, const char *key) {
    const json_t *former = json_object_get(json_object_get(subject->record, "settings"), key);
    json_auto_t *value = NULL;
    int r = former ? setting_read(self, subject, key, &value) : 0;
    if (r < 0 || !setting_is_ours(value))
        return r;
    if (!json_is_string(former))
        return config_run(self, subject, WORDS("--unset-all", key), NULL);
    auto_free char *text = text_unescape(json_string_value(former));
    return text ? config_run(self, subject, WORDS("--replace-all", key, text), NULL) : -ENOMEM;
}

int settings_restore(const visit *self, store *subject) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(keys); i++)
        r = setting_restore(self, subject, keys[i]);
    int looked = visit_refresh(self, subject->origin.git_dir, "config");
    return r < 0 ? r : looked;
}
