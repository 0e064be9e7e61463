// Taking reviewed work into the owner's repository: its objects, and one ref.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/review.h"
#include "engine/workspace/tasks.h"

#define ACCEPTED_PREFIX "refs/isolation/"

// An abbreviation would not do: the agent could make another commit that starts alike.
static int expectation_check(lane_job *job, const char *expected, const review *seen) {
    object_id id;
    if (!object_id_parse(expected, &id) || !text_equal(id.hex, expected))
        return failure_set(
            job->why, LANE_REFUSED,
            "--expect needs a commit's full id, as 'isolation workspace diff' prints it");
    if (!text_equal(id.hex, seen->parts->tip.hex))
        return failure_set(job->why, LANE_REFUSED,
                           "lane %s is at %s, not at the expected %s; review it again",
                           seen->subject->name, seen->parts->tip.hex, id.hex);
    return 0;
}

// Only what the commit reaches leaves the quarantine, whatever else the pack held.
static int objects_import(const review *self, const review_part *part) {
    auto_strings strings env = {0};
    auto_buffer buffer wanted = {0};
    int r = lane_run(self->job, part->tree, OWNER_GIT("for-each-ref", "--format=^%(objectname)"),
                     &wanted);
    if (r < 0 || (r = buffer_printf(&wanted, "%s\n", part->tip.hex)) < 0 ||
        (r = review_environment(self, part, &env)) < 0)
        return r;
    const lane_call pack = {.as = AS_OWNER,
                            .words = WORDS("git", "pack-objects", "-q", "--revs", "--stdout",
                                           "--local", "--delta-base-offset"),
                            .env = strings_words(&env),
                            .input = wanted.data};
    auto_buffer buffer fresh = {0};
    if ((r = review_run(self, part,
                        *OWNER_GIT("rev-list", "--max-count=1", part->tip.hex, "--not", "--all"),
                        &fresh)) < 0 ||
        fresh.size == 0)
        return r;
    if ((r = entry_exists(part->tree->path, ".git/lfs")) > 0)
        r = lfs_bring(self->job, part->tree, AS_AGENT, WORDS(part->tip.hex, "--not", "--all"),
                      strings_words(&env));
    if (r < 0 ||
        (r = lane_pipe(self->job, part->tree, &pack, OWNER_GIT("index-pack", "--stdin"), NULL)) < 0)
        return r;
    return lane_run(self->job, part->tree,
                    OWNER_GIT("rev-list", "--objects", "--quiet", part->tip.hex, "--not", "--all"),
                    NULL);
}

// Earlier work that only this ref holds gets a reflog, so that it is not lost.
static int ref_move(lane_job *job, const review_part *part, const char *ref) {
    auto_free char *others = text_format("--exclude=%s", ref);
    auto_free char *update = text_format("update %s %s\n", ref, part->tip.hex);
    auto_buffer buffer displaced = {0};
    if (!others || !update)
        return -ENOMEM;
    int r = lane_run(job, part->tree,
                     OWNER_GIT("rev-list", "--max-count=1", "--ignore-missing", ref, "--not",
                               part->tip.hex, others, "--all"),
                     &displaced);
    object_id former;
    bool logged = r == 0 && object_id_parse(displaced.data, &former);
    if (r < 0 || (r = lane_refs_update(job, part->tree, update, logged)) < 0 || !logged)
        return r;
    return lane_note(job,
                     "This replaces %s, accepted earlier and not merged; it stays in the "
                     "reflog of %s in %s.",
                     former.hex, ref, part->tree->repository);
}

// jj sees only branches, and it knows the commits of a shared store already.
static char *merge_command(const lane *self, const char *ref) {
    auto_free char *repository = text_shell_word(self->repository);
    auto_free char *git_dir = text_shell_word(self->git_dir);
    if (!repository || !git_dir)
        return NULL;
    if (!self->uses_jj)
        return text_format("git -C %s merge %s", repository, ref);
    if (!self->kind->has_own_objects)
        return text_format("jj -R %s rebase -s @ -d 'heads(@- | %s)'", repository,
                           self->accepted.hex);
    return text_format("git --git-dir=%s branch -f lane/%s %s && jj -R %s git import && "
                       "jj -R %s rebase -s @ -d 'heads(@- | %s)'",
                       git_dir, self->name, ref, repository, repository, self->accepted.hex);
}

static int work_take(review *seen, json_t *answer) {
    lane *subject = seen->subject;
    auto_free char *ref = text_format(ACCEPTED_PREFIX "%s", subject->name);
    int r = ref ? 0 : -ENOMEM;
    // The top's ref comes last, so that it never names what a submodule lacks.
    for (size_t i = seen->count; r == 0 && i-- > 0;) {
        if (!seen->quarantine || (r = objects_import(seen, &seen->parts[i])) == 0)
            r = ref_move(seen->job, &seen->parts[i], ref);
    }
    if (r < 0)
        return r;
    subject->accepted = seen->parts->tip;
    auto_free char *merge = merge_command(subject, ref);
    if ((r = lane_save(seen->job, subject)) < 0 ||
        (r = field_set(answer, "ref", json_string(ref))) < 0)
        return r;
    return field_set(answer, "merge", merge ? text_json(merge) : NULL);
}

int lane_accept(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    auto_review review seen = {0};
    int r = lane_enter(job, order, subject);
    if (r < 0 || (r = review_begin(&seen, job, subject)) < 0)
        return r;
    if (seen.conflicted)
        return lane_conflicts_refuse(job, subject);
    if (seen.unsaved)
        return failure_set(job->why, LANE_REFUSED,
                           "lane %s has unsaved changes; have the agent commit them, or run "
                           "'isolation workspace park'",
                           subject->name);
    if ((order->expect && (r = expectation_check(job, order->expect, &seen)) < 0) ||
        (r = review_examine(&seen)) < 0)
        return r;
    if (seen.conflicted)
        return lane_conflicts_refuse(job, subject);
    if ((r = review_fields_add(&seen, answer)) < 0 || (r = work_take(&seen, answer)) < 0)
        return r;
    json_decref(event_log_add(
        engine_log(job->host), "accept", subject->repository,
        json_pack("{ss ss}", "lane", subject->name, "commit", subject->accepted.hex)));
    return 0;
}
