// The configuration that the agent's jj must be able to read: git's config, and jj's config-id.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/inquiry.h"
#include "engine/shared/chore.h"
#include "engine/shared/store.h"

#define CLOSED_CONFIG "it holds a secret or is private, and the agent's jj must read it"
#define CLOSED_CONFIG_FIX "move the secret to a credential helper; isolation explain names it"

// 1 if the agent can read it, else 0.
static int config_is_readable(const visit *self, const char *git_dir) {
    auto_free char *path = path_join(git_dir, "config");
    auto_close int fd = path ? walk_pin(path) : -ENOMEM;
    inquiry agent;
    inquiry_answer answer;
    int r = fd < 0 ? fd : inquiry_begin(&agent, &self->job->agent);
    if (r < 0)
        return r;
    r = inquiry_ask(&agent, fd, RIGHT_READ, &answer);
    inquiry_end(&agent);
    return r < 0 ? r : answer.rights != 0;
}

int config_require(const visit *self, const char *git_dir) {
    int r = visit_refresh(self, git_dir, "config");
    if (r < 0 || (r = config_is_readable(self, git_dir)) > 0)
        return r < 0 ? r : 0;
    return failure_set(
        self->job->why, LANE_REFUSED, "cannot share a store with %s/config: %s", git_dir,
        r < 0 ? strerror(-r) : CLOSED_CONFIG "; open a borrowed lane, or " CLOSED_CONFIG_FIX);
}

// jj writes it 0600. It is a random number, and says nothing of the config. 1 if it was not right.
static int config_id_publish(const visit *self, const store *subject, bool published) {
    auto_close int fd = inode_pin(subject->held.jj, "config-id");
    inode info;
    permissions before, after;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || (r = permissions_read(fd, &info, &before)) < 0)
        return r == -ENOENT ? 0 : r;
    if (info.mode & S_IROTH)
        return 0;
    if (!S_ISREG(info.mode) || info.links > 1 || info.uid != subject->held.ids.owner)
        return published ? -EPERM : 0;
    permissions_copy(&after, &before);
    surface_acl_publish(&after, &info, &subject->held.ids, published);
    if (permissions_equal(&before, &after))
        return 0;
    r = self->fix ? store_permissions_write(self, subject, fd, &info, &before, &after) : 0;
    return r < 0 ? r : 1;
}

static int agent_configure(const visit *self, const store *subject, const char *manner,
                           strings *wrong) {
    return chore_run(
        chore_configure_agent, &self->job->agent,
        WORDS(manner, subject->path, subject->origin.git_dir, subject->origin.repository), wrong,
        self->job->why);
}

void config_settle(const visit *self, const store *subject) {
    const step_id step = STEP_AGENT_WORKSPACE;
    int r = config_is_readable(self, subject->origin.git_dir);
    if (r <= 0)
        visit_report(self, step, subject->origin.git_dir, "config", ROW_ERROR,
                     r < 0 ? strerror(-r) : CLOSED_CONFIG, r < 0 ? NULL : CLOSED_CONFIG_FIX);
    if ((r = config_id_publish(self, subject, true)) < 0)
        (void)visit_fail(self, subject->path, "config-id", "make it readable", r);
    else
        visit_judge(self, step, subject->path, "config-id", r ? "the agent cannot read it" : NULL,
                    "absent, or read-only to the agent");
    auto_strings strings wrong = {0};
    if (agent_configure(self, subject, self->fix ? "fix" : "check", &wrong) < 0)
        visit_report(self, step, self->job->agent.home, "", ROW_ERROR, self->job->why->text, NULL);
    strings_foreach(path, &wrong) {
        visit_judge(self, step, path, "", "it is not prepared for a shared store",
                    "prepared for a shared store");
    }
}

int config_restore(const visit *self, const store *subject) {
    // What the agent has done to its own home must not keep the surface open.
    (void)agent_configure(self, subject, "undo", NULL);
    int r = subject->held.jj < 0 ? 0 : config_id_publish(self, subject, false);
    return r < 0 ? r : 0;
}
