// Adding a jj workspace for the agent. Only the owner's jj can add one, and it must not run where
// the agent can write. So the lane's directory is the owner's alone while that jj makes an empty
// workspace in it; then it goes to the agent, whose own jj checks the files out.

#include "engine/shared/lane_open.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"
#include "engine/shared/lane_store.h"
#include "engine/shared/store.h"
#include "engine/workspace/programs.h"

typedef struct {
    const account *agent;
    atomic_int failed;
} handover;

static void handover_note(handover *self, int error) {
    if (error < 0)
        self->failed = error;
}

static void directory_enter(void *context, size_t walker, walk_directory *directory) {
    (void)walker;
    handover_note(context, walk_list(directory));
}

static void files_give(void *context, size_t walker, walk_directory *directory,
                       const walk_entry *entries, size_t count) {
    (void)walker;
    handover *self = context;
    for (const walk_entry *each = entries; each < entries + count; each++) {
        auto_close int fd =
            S_ISREG(each->type) ? regular_file_open(directory->fd, each->name) : -EPERM;
        inode info;
        int r = fd < 0 ? fd : inode_stat(fd, "", &info);
        // Only what the owner's jj has just made.
        if (r == 0 && (info.links != 1 || info.uid != directory->info.uid))
            r = -EPERM;
        handover_note(
            self, r == 0 && fchown(fd, self->agent->uid, self->agent->gid) < 0 ? last_error() : r);
    }
}

// After all in it, so the agent gets in only at the end.
static void directory_give(void *context, size_t walker, walk_directory *directory) {
    (void)walker;
    handover *self = context;
    if (fchown(directory->fd, self->agent->uid, self->agent->gid) < 0)
        handover_note(self, last_error());
}

static void directory_skip(void *context, walk_directory *parent, const char *name, int error) {
    (void)parent;
    (void)name;
    handover_note(context, error);
}

int lane_hand_over(lane_job *job, const lane *self) {
    static const walk_visitor visitor = {0, directory_enter, files_give, directory_give,
                                         .fail = directory_skip};
    static const atomic_bool never;
    auto_close int pinned = walk_pin(self->path);
    auto_close int fd = pinned < 0 ? pinned : directory_open(pinned, ".");
    handover each = {.agent = &job->agent};
    inode info;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r == -ENOENT || (r == 0 && info.uid != job->rules->owner.uid))
        return 0;
    if (r == 0 && (r = walk_run(&visitor, &each, fd, self->path, &never)) == 0 &&
        (r = each.failed) == 0 && fchmod(fd, 0750) < 0)
        r = last_error();
    return r < 0 ? failure_set(job->why, r, "cannot give %s to the agent: %s", self->path,
                               strerror(-r))
                 : 0;
}

static int directory_borrow(lane_job *job, const lane *self) {
    auto_close int pinned = walk_pin(self->path);
    auto_close int fd = pinned < 0 ? pinned : directory_open(pinned, ".");
    int r = fd < 0 ? fd : 0;
    if (r == 0 && (fchown(fd, job->rules->owner.uid, (gid_t)-1) < 0 || fchmod(fd, 0700) < 0))
        r = last_error();
    return r < 0 ? failure_set(job->why, r, "cannot prepare %s: %s", self->path, strerror(-r)) : 0;
}

// A name that is taken must be refused before it is recorded, or closing would forget that one.
static int name_require(lane_job *job, const lane *self) {
    auto_buffer buffer names = {0};
    int r = lane_run(
        job, self,
        OWNER_JJ("workspace", "list", "--ignore-working-copy", "--template=name ++ \"\\n\""),
        &names);
    pieces_foreach(name, &names, '\n') {
        if (text_equal(name, self->name))
            return failure_set(job->why, LANE_REFUSED,
                               "%s already has a jj workspace named %s; choose another --name",
                               self->repository, name);
    }
    return r;
}

static int store_identify(lane_job *job, lane *self) {
    auto_free char *pointer = path_join(self->repository, ".jj/repo");
    auto_strings strings listed = {0};
    int r = pointer ? chore_run(chore_list_workspaces, &job->rules->owner, WORDS(pointer), &listed,
                                job->why)
                    : -ENOMEM;
    if (r < 0 || listed.count < 2)
        return r < 0 ? r : -EPROTO;
    if (!text_equal(listed.items[1], self->git_dir))
        return failure_set(job->why, LANE_REFUSED, "the jj store of %s does not use %s",
                           self->repository, self->git_dir);
    r = lane_facts_set(self, listed.items[0], self->name);
    return r < 0 ? r : lane_record_put(job->memory->where->state, self, job->why);
}

static int workspace_add(lane_job *job, const lane *self) {
    auto_buffer buffer help = {0};
    int r = lane_run(job, self, OWNER_JJ("workspace", "add", "--help"), &help);
    if (r < 0 || (r = directory_borrow(job, self)) < 0)
        return r;
    // Where jj knows that option, it would make a git worktree, which the agent cannot write.
    r = lane_run(job, self,
                 OWNER_JJ("workspace", "add", "--name", self->name, "--sparse-patterns=empty", "-r",
                          self->base.hex[0] ? self->base.hex : "@-", self->path,
                          strstr(help.data, "--no-colocate") ? "--no-colocate" : NULL),
                 NULL);
    return r < 0 ? r : lane_hand_over(job, self);
}

static int workspace_fill(lane_job *job, const lane *self) {
    auto_free char *email = lane_agent_email(job);
    if (!email)
        return -ENOMEM;
    const lane_call *const calls[] = {
        AGENT_JJ("config", "set", "--workspace", "user.name", job->agent.name),
        AGENT_JJ("config", "set", "--workspace", "user.email", email),
        AGENT_JJ("sparse", "reset"),
        // The first commit was the owner's own, and would make them the author of the work.
        AGENT_JJ("new", "@-"),
        AGENT_JJ("status"),
    };
    int r = 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(calls); i++)
        r = lane_run(job, self, calls[i], NULL);
    return r;
}

int shared_lane_open(lane_job *job, lane *self) {
    int r = lane_store_check(job, self);
    if (r < 0 || (r = name_require(job, self)) < 0 || (r = store_identify(job, self)) < 0 ||
        (r = lane_store_share(job, self)) < 0 || (r = workspace_add(job, self)) < 0 ||
        (r = workspace_fill(job, self)) < 0)
        return r;
    return lane_note(job,
                     "This workspace shares jj's operation log, which gives the agent a way round "
                     "accept: it can change your working copy and bookmarks. The guard reports "
                     "that, and does not prevent it. A lane without --shared has no such way.");
}
