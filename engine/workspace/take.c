// The borrowed lanes' part of the `agent-workspace` step. That the owner's repository has no write
// surface is for the walk to show; this shows that each lane is the agent's and cannot be replaced.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/probes.h"
#include "engine/platform/inquiry.h"
#include "engine/platform/lane_access.h"
#include "engine/shared/shared.h"
#include "engine/workspace/lane.h"
#include "engine/workspace/workspace.h"

#define STEP STEP_AGENT_WORKSPACE

typedef struct {
    const pass_request *request;
    const account *agent;
    strings seen; // the directories above lanes, which they share
} lane_pass;

static int agent_may_write(const account *agent, int fd) {
    inquiry asker;
    inquiry_answer answer;
    int r = inquiry_begin(&asker, agent);
    if (r < 0)
        return r;
    r = inquiry_ask(&asker, fd, RIGHT_WRITE, &answer);
    inquiry_end(&asker);
    return r < 0 ? r : answer.rights != 0;
}

// 1 if it is root's and the agent cannot write it, else 0.
static int holder_is_sound(const lane_pass *self, int fd) {
    inode info;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || (r = agent_may_write(self->agent, fd)) < 0)
        return r;
    return info.uid == 0 && r == 0;
}

static int holder_repair(const lane_pass *self, int pinned) {
    auto_close int fd = inode_reopen(pinned);
    if (fd < 0 || fchown(fd, 0, self->agent->gid) < 0)
        return fd < 0 ? fd : last_error();
    int r = lane_access_give(fd, self->request->policy->owner.uid, false);
    return r < 0 ? r : holder_is_sound(self, fd);
}

static void holder_take(const lane_pass *self, const char *path) {
    const pass_request *request = self->request;
    if (request->mode == PASS_PROBE) {
        unsigned kinds = PROBE_BIT(PROBE_CREATE) | PROBE_BIT(PROBE_REMOVE) | PROBE_BIT(PROBE_CHMOD);
        probes_try(request, &(probe_wish){STEP, path, kinds, false}, 1);
        return;
    }
    auto_close int fd = walk_pin(path);
    int r = holder_is_sound(self, fd);
    bool repairs = r == 0 && request->mode == PASS_FIX;
    if (repairs)
        r = holder_repair(self, fd);
    if (r < 0)
        rows_add_error(request->out, STEP, path, repairs ? "close it" : "look at it", r);
    else if (r == 0)
        rows_addf(request->out, STEP, ROW_DRIFT, path, "isolation apply",
                  "it is not root's alone, so lanes in it can be replaced");
    else
        rows_addf(request->out, STEP, repairs ? ROW_CHANGED : ROW_OK, path, NULL,
                  "the agent cannot replace the lanes in it");
}

static int holders_take(lane_pass *self, const lane *subject) {
    auto_free char *parent = path_parent(subject->path);
    auto_free char *top = parent ? path_parent(parent) : NULL;
    if (!top)
        return -ENOMEM;
    const char *paths[] = {top, parent};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (strings_contain(&self->seen, paths[i]))
            continue;
        if (strings_add(&self->seen, paths[i]) < 0)
            return -ENOMEM;
        holder_take(self, paths[i]);
    }
    return 0;
}

static int lane_probe(const lane_pass *self, const lane *subject, bool writable) {
    auto_free char *objects = path_join(subject->git_dir, "objects");
    auto_free char *refs = path_join(subject->git_dir, "refs");
    if (!objects || !refs)
        return -ENOMEM;
    probe_wish wishes[5] = {{STEP, subject->path, PROBE_BIT(PROBE_REMOVE), false},
                            {STEP, subject->git_dir, PROBE_BIT(PROBE_CREATE), false},
                            {STEP, refs, PROBE_BIT(PROBE_CREATE), false}};
    size_t count = 3;
    if (shared_exemption(self->request->memory->shared, objects) == EXEMPT_NOT)
        wishes[count++] = (probe_wish){STEP, objects, PROBE_BIT(PROBE_CREATE), false};
    if (writable)
        wishes[count++] = (probe_wish){STEP, subject->path, PROBE_BIT(PROBE_CREATE), true};
    probes_try(self->request, wishes, count);
    return 0;
}

// What the agent does to its own lane weakens nothing, so that is only ever a warning.
static int lane_take(lane_pass *self, const lane *subject) {
    rows *out = self->request->out;
    auto_close int fd = walk_pin(subject->path);
    int r = fd == -ENOENT ? 0 : fd < 0 ? fd : holders_take(self, subject);
    if (r < 0 || (fd >= 0 && (r = agent_may_write(self->agent, fd)) < 0))
        return r;
    const char *trouble = !subject->ready                      ? "is half opened or half closed"
                          : fd < 0                             ? "is gone"
                          : access(subject->git_dir, F_OK) < 0 ? "has lost its repository"
                          : r == 0                             ? "cannot be written by the agent"
                                                               : NULL;
    if (trouble)
        rows_addf(out, STEP, ROW_WARN, subject->path, "isolation workspace close",
                  "lane %s of %s %s", subject->name, subject->repository, trouble);
    else if (self->request->mode != PASS_PROBE)
        rows_addf(out, STEP, ROW_OK, subject->path, NULL, "lane %s of %s: the agent can write it",
                  subject->name, subject->repository);
    return self->request->mode == PASS_PROBE && fd >= 0 ? lane_probe(self, subject, r > 0) : 0;
}

void lanes_take(const pass_request *request) {
    const char *state = request->memory->where->state;
    failure why;
    auto_lanes lane_list all = {0};
    auto_job lane_job job = {0};
    if (lane_record_list(state, &all, &why) < 0 ||
        (all.count > 0 && lane_job_begin(&job, request->memory, request->policy, &why) < 0)) {
        rows_addf(request->out, STEP, ROW_ERROR, state, NULL, "%s", why.text);
        return;
    }
    lane_pass self = {request, &job.agent, {0}};
    for (size_t i = 0; i < all.count; i++) {
        int r = all.items[i].kind == &borrowed_lane_kind ? lane_take(&self, &all.items[i]) : 0;
        if (r < 0)
            rows_add_error(request->out, STEP, all.items[i].path, "look at the lane", r);
    }
    strings_clear(&self.seen);
}
