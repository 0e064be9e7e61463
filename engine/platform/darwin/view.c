// macOS has no mount namespaces. A view is a sandbox in which the hidden paths cannot be read, and
// which the keeper enters itself, so that all that it starts is inside.

#include "engine/platform/view.h"

#include <fcntl.h>
#include <libproc.h>
#include <signal.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/processes.h"
#include "engine/platform/darwin/system.h"
#include "engine/platform/darwin/view_profile.h"
#include "engine/platform/fs.h"

enum {
    KILL_ROUNDS_MAX = 64
};

struct view {
    strings names, targets;
    inode *covered; // what each target was
    const char *lost;
};

static int target_find(view *self, const char *path, failure *why) {
    size_t at = self->targets.count;
    int r = view_target_add(&self->targets, path, NULL, why);
    if (r == 0 && (r = strings_add(&self->names, path)) == 0)
        r = inode_stat(AT_FDCWD, self->targets.items[at], &self->covered[at]);
    return r;
}

// With the user's rights, so that the answer tells nothing of what only root can see.
static int targets_find(view *self, const view_wish *wish, failure *why) {
    const account *user = wish->user;
    if (kernel_initgroups(1, &user->gid, (int)user->uid) < 0 || seteuid(user->uid) < 0)
        return last_error();
    int r = 0;
    for (size_t i = 0; r == 0 && i < wish->hide->count; i++)
        r = target_find(self, wish->hide->items[i], why);
    return seteuid(0) < 0 ? last_error() : r;
}

static int sandbox_enter(const strings *targets, failure *why) {
    auto_buffer buffer profile = {0};
    auto_strings strings parameters = {0};
    char *error = NULL;
    int r = view_profile_make(targets, &profile, &parameters);
    if (r < 0 || sandbox_init_with_parameters(profile.data, 0,
                                              (const char *const *)parameters.items, &error) == 0)
        return r;
    failure_describe(why, "cannot make the view: %s", error ? error : "the sandbox was refused");
    sandbox_free_error(error);
    return -ENOTSUP;
}

// The sandbox binds root too, which no ACL does. So this refusal can only be the sandbox's.
static int cover_prove(const char *target, const inode *info, failure *why) {
    if (!S_ISREG(info->mode) && !S_ISDIR(info->mode))
        return failure_set(why, -EINVAL, "cannot hide %s: it is no file or directory", target);
    auto_close int fd = regular_file_open(AT_FDCWD, target);
    return fd == -EPERM
               ? 0
               : failure_set(why, -ENOTSUP, "cannot hide %s: the sandbox lets it be read", target);
}

static int view_make(view *self, const view_wish *wish, failure *why) {
    if (wish->fresh_home)
        return failure_set(why, -ENOTSUP,
                           "--fresh-home needs a mount namespace, which macOS lacks");
    if (!(self->covered = calloc(wish->hide->count, sizeof *self->covered)))
        return -ENOMEM;
    int r = targets_find(self, wish, why);
    if (r == 0)
        r = sandbox_enter(&self->targets, why);
    for (size_t i = 0; r == 0 && i < self->targets.count; i++)
        r = cover_prove(self->targets.items[i], &self->covered[i], why);
    return r;
}

int view_enter(const view_wish *wish, view **out, failure *why) {
    view *self = calloc(1, sizeof *self);
    why->text[0] = '\0';
    int r = self ? view_make(self, wish, why) : -ENOMEM;
    if (r == 0) {
        *out = self;
        return 0;
    }
    view_free(self);
    if (!why->text[0])
        failure_describe(why, "cannot make the view: %s", strerror(-r));
    return r;
}

const strings *view_targets(const view *self) {
    return &self->targets;
}

void view_poll(const view *self, struct pollfd fds[VIEW_FDS]) {
    (void)self;
    for (size_t i = 0; i < VIEW_FDS; i++)
        fds[i] = (struct pollfd){.fd = -1};
}

static bool path_leads_to(const char *path, const inode *wanted) {
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == wanted->number &&
           (uint32_t)now.st_dev == wanted->device;
}

const char *view_check(view *self) {
    for (size_t i = 0; !self->lost && i < self->targets.count; i++) {
        if (path_leads_to(self->names.items[i], &self->covered[i]) &&
            path_leads_to(self->targets.items[i], &self->covered[i]))
            continue;
        self->lost = self->names.items[i];
        view_end(self);
    }
    return self->lost;
}

static int member_kill(void *any, pid_t pid) {
    if (pid != getpid() && getsid(pid) == getpid() && kill(pid, SIGKILL) == 0)
        *(bool *)any = true;
    return 0;
}

// The tree is the keeper's session. A process that has left it stays in the sandbox.
void view_end(view *self) {
    (void)self;
    bool any = true;
    for (int round = 0; any && round < KILL_ROUNDS_MAX; round++) {
        any = false;
        if (processes_visit(PROC_ALL_PIDS, 0, member_kill, &any) < 0)
            any = true;
    }
}

void view_free(view *self) {
    if (!self)
        return;
    strings_clear(&self->names);
    strings_clear(&self->targets);
    free(self->covered);
    free(self);
}
