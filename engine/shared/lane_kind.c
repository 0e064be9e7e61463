// A shared lane: a jj workspace of the owner's own store. Its working-copy commit is unsaved until
// it has a description.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/shared/lane_open.h"
#include "engine/shared/lane_store.h"
#include "engine/shared/store.h"
#include "engine/workspace/programs.h"

// These are the programs that the agent's config could have a snapshot run.
#define DISARMED_JJ(...)                                                                       \
    AGENT_JJ(__VA_ARGS__, "--config=signing.behavior=drop", "--config=fsmonitor.backend=none", \
             "--config=snapshot.auto-update-stale=true")

const char *lane_fact(const lane *self, const char *key) {
    return self->kind == &shared_lane_kind ? json_string_value(json_object_get(self->facts, key))
                                           : NULL;
}

static int shared_state(lane_job *job, const lane *self, bool thorough, lane_state *out) {
    static const char summary[] =
        "--template=if(description || parents.len() > 1, commit_id, "
        "parents.map(|parent| parent.commit_id())) ++ if(!description && !empty, \" unsaved\")";
    (void)thorough; // whatever is committed stays in the owner's store
    auto_buffer buffer status = {0}, printed = {0};
    int r = lane_store_require(job, self);
    if (r < 0 || (r = lane_run(job, self, DISARMED_JJ("status"), &status)) < 0 ||
        (r = lane_run(job, self,
                      DISARMED_JJ("log", "--ignore-working-copy", "--no-graph", "-r@", summary),
                      &printed)) < 0)
        return r;
    if (!object_id_parse(printed.data, &out->tip))
        return failure_set(job->why, LANE_REFUSED, "jj named no commit for lane %s", self->name);
    if (!out->tip.hex[strspn(out->tip.hex, "0")]) // jj's root commit is none of git's
        out->tip.hex[0] = '\0';
    // jj leaves large files out of a snapshot.
    out->unsaved = strstr(printed.data, " unsaved") || strstr(status.data, "Untracked paths:\n");
    // For `settle`, which must verify this very commit.
    return json_object_set_new(self->facts, "tip", json_string(out->tip.hex)) < 0 ? -ENOMEM : 0;
}

static int shared_sync(lane_job *job, lane *self, const object_id *onto) {
    if (!onto->hex[0])
        return lane_note(job, "The workspace sees all of your commits already.");
    // What is below the base, or below another working copy, is not the agent's to move.
    auto_free char *roots =
        text_format("--source=roots((%s | present(%s) | working_copies() ~ @)..@)", onto->hex,
                    self->base.hex[0] ? self->base.hex : "none()");
    auto_buffer buffer conflicts = {0};
    int r = roots ? lane_store_require(job, self) : -ENOMEM;
    if (r < 0 || (r = lane_store_check(job, self)) < 0 ||
        (r = lane_run(job, self, OWNER_JJ("git", "import"), NULL)) < 0 ||
        (r = lane_run(job, self, DISARMED_JJ("rebase", roots, "-d", onto->hex), NULL)) < 0 ||
        (r = lane_run(job, self,
                      DISARMED_JJ("log", "--no-graph", "-r@ & conflicts()", "--template=commit_id"),
                      &conflicts)) < 0)
        return r;
    self->base = *onto;
    return conflicts.size ? lane_note(job, "The work has conflicts now, for the agent to resolve.")
                          : 0;
}

// A description that the agent gave is kept.
static int shared_park(lane_job *job, lane *self, const char *message) {
    auto_buffer buffer description = {0};
    auto_free char *option = text_format("--message=%s", message);
    int r = option ? lane_run(job, self,
                              DISARMED_JJ("log", "--no-graph", "-r@", "--template=description",
                                          "--config=snapshot.auto-track=all()",
                                          "--config=snapshot.max-new-file-size=0"),
                              &description)
                   : -ENOMEM;
    return r < 0 ? r
                 : lane_run(job, self,
                            description.size ? DISARMED_JJ("new") : DISARMED_JJ("commit", option),
                            NULL);
}

static int workspace_forget(lane_job *job, const lane *self) {
    const char *escaped = lane_fact(self, "workspace");
    if (!escaped)
        return 0;
    auto_free char *name = text_unescape(escaped);
    int r = name ? lane_store_check(job, self) : -ENOMEM;
    return r < 0 ? r
                 : lane_run(job, self,
                            OWNER_JJ("workspace", "forget", "--ignore-working-copy", "--", name),
                            NULL);
}

static int shared_close_lane(lane_job *job, lane *self, bool trusted) {
    int r = self->adopted ? 0 : lane_hand_over(job, self);
    if (r < 0 || (trusted && (r = workspace_forget(job, self)) < 0) ||
        (r = lane_store_leave(job, self, trusted)) < 0)
        return r;
    return self->adopted ? lane_note(job,
                                     "%s was opened by another hand, so it is still there; "
                                     "delete it.",
                                     self->path)
                         : 0;
}

const lane_kind shared_lane_kind = {
    .name = "shared",
    .open = shared_lane_open,
    .state = shared_state,
    .sync = shared_sync,
    .park = shared_park,
    .settle = lane_store_settle,
    .close = shared_close_lane,
};
