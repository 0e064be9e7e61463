// A borrowed lane: a git-dir of the agent's own, which reads the owner's objects and writes none.
// Where the owner uses jj it is colocated, so that git's HEAD is jj's @- and @ is what is unsaved.

#include "engine/workspace/borrowed.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/programs.h"

static int jj_colocate(lane_job *job, const lane *self) {
    auto_free char *email = lane_agent_email(job);
    if (!email)
        return -ENOMEM;
    // Otherwise a branch that the owner deletes would take the lane's base with it.
    const char *const settings[][2] = {{"user.name", job->agent.name},
                                       {"user.email", email},
                                       {"git.abandon-unreachable-commits", "false"}};
    int r = lane_run(job, self, AGENT_JJ("git", "init", "--git-repo=."), NULL);
    for (size_t i = 0; r == 0 && i < COUNT_OF(settings); i++)
        r = lane_run(job, self,
                     AGENT_JJ("config", "set", "--ignore-working-copy", "--repo", settings[i][0],
                              settings[i][1]),
                     NULL);
    return r;
}

static int borrowed_open(lane_job *job, lane *self) {
    int r = tree_create(job, self, self->uses_jj ? NULL : self->name);
    if (r < 0 || (r = modules_lend(job, self)) < 0 ||
        (self->uses_jj && (r = jj_colocate(job, self)) < 0))
        return r;
    // Writing the index back would read each file that is younger than a second once more.
    return lane_run(job, self,
                    self->uses_jj ? AGENT_JJ("status") : AGENT_GIT("--no-optional-locks", "status"),
                    NULL);
}

// 1 if `ancestor` is in the history of `commit`, else 0.
static int history_holds(lane_job *job, const lane *self, lane_actor as, const char *commit,
                         const char *ancestor) {
    int r = lane_run(
        job, self,
        &(lane_call){.as = as,
                     .words = WORDS("git", "merge-base", "--is-ancestor", ancestor, commit),
                     .may_fail = true},
        NULL);
    return r < 0 ? r : r == 0;
}

// Both move what came after `since`. They give 1 if the work is on `onto` now, else 0.

static int jj_rebase(lane_job *job, const lane *self, const char *since, const char *onto) {
    auto_free char *roots = text_format("--source=roots(%s..@)", since);
    auto_buffer buffer conflicts = {0};
    int r = roots ? lane_run(job, self, AGENT_JJ("rebase", roots, "-d", onto), NULL) : -ENOMEM;
    if (r == 0)
        r = lane_run(job, self,
                     AGENT_JJ("log", "--no-graph", "--revisions=conflicts() & mutable() & ::@",
                              "--template=commit_id"),
                     &conflicts);
    if (r == 0 && conflicts.size > 0)
        r = lane_note(job, "The rebase left conflicts, for the agent to resolve.");
    return r < 0 ? r : 1;
}

static int git_rebase(lane_job *job, const lane *self, const char *since, const char *onto) {
    int r = lane_run(job, self,
                     AGENT_GIT("rebase", "-q", "--no-autostash", "--no-autosquash",
                               "--rebase-merges", "--onto", onto, since),
                     NULL);
    if (r == 0)
        return 1;
    if (tree_is_midway(self) <= 0 ||
        (r = lane_run(job, self, AGENT_GIT("rebase", "--abort"), NULL)) < 0)
        return r;
    return lane_note(job, "The lane's commits conflict with yours, so they stay where they were. "
                          "The agent can run: git rebase isolation/base");
}

static int work_move(lane_job *job, const lane *self, const object_id *onto) {
    auto_state lane_state state = {0};
    int r = borrowed_state(job, self, false, &state);
    if (r < 0)
        return r;
    // jj moves its working copy like any other commit.
    if (state.unsaved && !self->uses_jj)
        return lane_note(job, "The lane has unsaved changes, so its commits stay where they were. "
                              "Park it and sync again, or the agent can run: git rebase "
                              "isolation/base");
    // If the owner rewrote the base, the old commits must not come along.
    int extended = history_holds(job, self, AS_OWNER, onto->hex, self->base.hex);
    if (extended < 0)
        return extended;
    if (extended && (r = history_holds(job, self, AS_AGENT, "HEAD", onto->hex)) != 0)
        return r;
    const char *since = extended ? onto->hex : self->base.hex;
    return self->uses_jj ? jj_rebase(job, self, since, onto->hex)
                         : git_rebase(job, self, since, onto->hex);
}

static int borrowed_sync(lane_job *job, lane *self, const object_id *onto) {
    int r = loan_make(job, self, onto->hex[0] ? onto : &self->base);
    if (r < 0 || !onto->hex[0] || (r = work_move(job, self, onto)) <= 0)
        return r;
    self->base = *onto;
    return modules_lend(job, self);
}

static int git_park(lane_job *job, const lane *self, const char *message) {
    lane_state state = {0};
    int r = tree_is_midway(self);
    if (r > 0)
        return failure_set(job->why, LANE_REFUSED,
                           "a rebase is under way in %s; the agent must finish or abort it first",
                           self->path);
    if (r < 0 || (r = tree_status(job, self, &state)) < 0 || !state.unsaved ||
        (r = lane_run(job, self, AGENT_GIT("add", "--all"), NULL)) < 0)
        return r;
    return lane_run(job, self, AGENT_GIT("commit", "-q", "--allow-empty", "-m", message), NULL);
}

// A description that the agent gave is kept.
static int jj_park(lane_job *job, const lane *self, const char *message) {
    auto_buffer buffer description = {0};
    int r = lane_run(job, self,
                     AGENT_JJ("log", "--no-graph", "--revisions=@", "--template=description",
                              "--config=snapshot.auto-track=all()",
                              "--config=snapshot.max-new-file-size=0"),
                     &description);
    if (r < 0)
        return r;
    return lane_run(job, self,
                    description.size ? AGENT_JJ("new") : AGENT_JJ("commit", "-m", message), NULL);
}

static int borrowed_park(lane_job *job, lane *self, const char *message) {
    auto_lanes lane_list modules = {0};
    int r = modules_list(self, &modules);
    for (size_t i = modules.count; r == 0 && i-- > 0;) {
        if ((r = entry_exists(modules.items[i].path, ".git")) > 0)
            r = git_park(job, &modules.items[i], message);
    }
    return r < 0 ? r : self->uses_jj ? jj_park(job, self, message) : git_park(job, self, message);
}

static int pins_leave(lane_job *job, const lane *self) {
    int r = entry_exists(self->git_dir, "HEAD");
    return r <= 0 ? r
                  : lane_note(job, "The refs under " PIN_PREFIX "%s in %s are left; delete them.",
                              self->name, self->git_dir);
}

static int borrowed_close(lane_job *job, lane *self, bool trusted) {
    auto_lanes lane_list modules = {0};
    int r = modules_list(self, &modules);
    for (size_t i = 0; r == 0 && i < modules.count; i++) {
        const lane *module = &modules.items[i];
        r = trusted && lane_repository_check(job, module) == 0 ? loan_end(job, module)
                                                               : pins_leave(job, module);
    }
    return r < 0 ? r : trusted ? loan_end(job, self) : pins_leave(job, self);
}

const lane_kind borrowed_lane_kind = {
    .name = "borrowed",
    .open = borrowed_open,
    .state = borrowed_state,
    .sync = borrowed_sync,
    .park = borrowed_park,
    .close = borrowed_close,
    .has_own_objects = true,
};
