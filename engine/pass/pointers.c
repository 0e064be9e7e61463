#include "engine/pass/pointers.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/pass/holdings.h"
#include "engine/pass/readings.h"
#include "engine/pass/trail.h"
#include "engine/pass/tree.h"
#include "engine/pass/ways.h"

struct pointer {
    struct pointer *next;
    pointer_kind kind;
    char *path, *work_tree, *origin;
};

static void pointer_free(struct pointer *self) {
    free(self->path);
    free(self->work_tree);
    free(self->origin);
    free(self);
}

static bool text_keep(char **copy, const char *text) {
    return !text || (*copy = strdup(text));
}

int pointers_add(pass *self, const lead *added) {
    struct pointer *queued = calloc(1, sizeof *queued);
    if (!queued)
        return -ENOMEM;
    queued->kind = added->kind;
    if (!text_keep(&queued->path, added->path) ||
        !text_keep(&queued->work_tree, added->work_tree) ||
        !text_keep(&queued->origin, added->origin)) {
        pointer_free(queued);
        return -ENOMEM;
    }
    pthread_mutex_lock(&self->lock);
    queued->next = self->pointers;
    self->pointers = queued;
    pthread_mutex_unlock(&self->lock);
    return 0;
}

// Hooks run in the work tree, or in the git-dir if there is none.
static char *where_hooks_run(const char *git_dir) {
    return name_is(path_name(git_dir), ".git") ? path_parent(git_dir) : strdup(git_dir);
}

int pointers_add_link(pass *self, pointer_kind kind, const target *link) {
    auto_free char *path = path_join(link->directory, link->name);
    auto_free char *work_tree = where_hooks_run(link->directory);
    return path && work_tree ? pointers_add(self, &(lead){kind, path, work_tree, path}) : -ENOMEM;
}

void pointers_read_entry(scout *self, pointer_kind kind, int directory, const target *found) {
    auto_free char *path = path_join(found->directory, found->name);
    auto_free char *work_tree = where_hooks_run(found->directory);
    if (path && work_tree)
        readings_follow(self->pass, &(lead){kind, path, work_tree, NULL}, directory, found->name,
                        &found->info);
    else
        target_fail(self, found, STEP_DENY_CONTROL, "read it", -ENOMEM);
}

// Whether it is or holds a place that has rules of its own, which closing it would undo.
static bool holds_landmark(const pass *self, const char *path) {
    strings_foreach(top, &self->tops) {
        if (path_below(top, path))
            return true;
    }
    return path_below(self->request.policy->owner.home, path) ||
           (self->agent.home && path_below(self->agent.home, path));
}

static int secret_close(pass *self, const struct pointer *followed, const trail_end *end,
                        target *found) {
    const policy *rules = self->request.policy;
    const char *name = path_name(end->path);
    bool directory = S_ISDIR(end->info.mode), linked = followed->kind == POINTER_SECRET;
    auto_free char *parent = path_parent(end->path);
    if (!parent)
        return -ENOMEM;
    if (linked && (directory ? holds_landmark(self, end->path) || zone_is_environment(end->fd)
                             : !S_ISREG(end->info.mode) ||
                                   globs_match(&rules->secret_exceptions, parent, 0, name)))
        return 0;
    duty due = {.step = STEP_DENY_SECRETS,
                .goal = GOAL_CLOSED,
                .origin = followed->origin,
                .scope = end->path,
                .scope_kind = SCOPE_INODE};
    bool out_of_reach = end->closed && (directory || end->info.links == 1);
    if (out_of_reach && followed->kind != POINTER_VAULT) {
        target_vouch(self->scouts, found, &due);
        return 0;
    }
    // A cloned repository's link must not make us close a file of the system's.
    if (linked && end->info.uid != self->ids.owner && !pass_top_of(self, end->path)) {
        due.lazy = true;
        due.manual = "make it private, or list the link in secrets.allow";
    }
    int r = claim_path(self, end->path, CLAIM_MET);
    if (r < 0 || (r = claim_inode(self, &end->info)) < 0)
        return r;
    if (target_settle(self->scouts, found, &due) == SETTLED_UNSAFE && !due.manual)
        self->unsafe = true;
    if (directory && followed->kind == POINTER_VAULT)
        tree_walk_zone(self, end->fd, end->path,
                       &(zone){.flags = ZONE_SEALED | ZONE_VAULT, .scope = end->path});
    return 0;
}

static void control_directory_protect(pass *self, const struct pointer *followed,
                                      const trail_end *end) {
    bool store = followed->kind != POINTER_CONTROL;
    if (store && pass_top_of(self, end->path))
        return;
    if (path_below(self->request.policy->owner.home, end->path)) {
        rows_addf(self->request.out, STEP_DENY_CONTROL, ROW_ERROR,
                  followed->origin ? followed->origin : followed->path,
                  "point it at a directory of its own", "it leads to %s, too much to protect",
                  end->path);
        return;
    }
    zone where = {.flags = ZONE_CONTROL | ZONE_POINTED | (store ? ZONE_STORE : 0) |
                           (end->closed ? ZONE_SEALED : 0),
                  .root_size = strlen(end->path),
                  .depth_limit = end->closed ? POINTED_SEALED_DEPTH : 0,
                  .scope = end->path,
                  .origin = followed->origin};
    tree_walk_zone(self, end->fd, end->path, &where);
}

static void control_protect(pass *self, const struct pointer *followed, const trail_end *end,
                            target *found) {
    bool regular = S_ISREG(end->info.mode), names_more = followed->kind >= POINTER_GIT_CONFIG;
    if (regular && names_more)
        readings_follow(self, &(lead){followed->kind, followed->path, followed->work_tree, NULL},
                        end->fd, "", &end->info);
    bool covered = pass_top_of(self, end->path) || ways_close(self, end->path);
    duty due = zone_pointed_duty(self, &(zone){.scope = end->path, .origin = followed->origin},
                                 found, covered);
    if (end->closed)
        target_vouch(self->scouts, found, &due);
    else if (regular && pass_first_sight(self, "control", end->path))
        target_settle(self->scouts, found, &due);
    if (S_ISDIR(end->info.mode))
        control_directory_protect(self, followed, end);
}

static int pointer_follow(pass *self, const struct pointer *followed) {
    bool secret = followed->kind >= POINTER_SECRET;
    auto_trail trail_end end = {.fd = -1};
    int r = trail_follow(self, followed->path, followed->origin, &end);
    if (r == -ENOENT && followed->kind == POINTER_VAULT && pass_takes(self, STEP_DENY_SECRETS))
        rows_addf(self->request.out, STEP_DENY_SECRETS, ROW_WARN, followed->path,
                  "create it, or correct the declaration", "it is declared secret, and is missing");
    if (r == -ENOENT && secret)
        return claim_path(self, end.path, CLAIM_RESERVED);
    if (r < 0)
        return r == -ENOENT || r == TRAIL_INTRUDED ? 0 : r;
    if (followed->kind == POINTER_STORE && !end.closed && (r = zone_detect_git(end.fd)) > 0)
        r = holdings_note(self, end.path, followed->origin);
    if (r < 0 && r != -ENOTDIR)
        return r;
    // The same config names other hooks for another work tree.
    bool per_tree = followed->kind == POINTER_GIT_CONFIG && followed->work_tree;
    auto_free char *purpose =
        text_format("%d %s", followed->kind, per_tree ? followed->work_tree : "");
    if (!purpose)
        return -ENOMEM;
    if (!pass_first_sight(self, purpose, end.path))
        return 0;
    target found;
    target_init(&found, end.path, "", end.fd);
    found.info = end.info;
    if (secret)
        return secret_close(self, followed, &end, &found);
    control_protect(self, followed, &end, &found);
    return 0;
}

void pointers_follow(pass *self) {
    for (struct pointer *next; (next = self->pointers); pointer_free(next)) {
        self->pointers = next->next;
        step_id step = next->kind >= POINTER_SECRET ? STEP_DENY_SECRETS : STEP_DENY_CONTROL;
        int r = *self->request.stop ? 0 : pointer_follow(self, next);
        if (r < 0) {
            rows_add_error(self->request.out, step, next->path, "follow it", r);
            self->unsafe = self->unsafe || step == STEP_DENY_SECRETS;
        }
    }
}
