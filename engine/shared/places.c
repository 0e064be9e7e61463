// The directories of a write surface. Each is the owner's, and is mounted before it is opened.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/confinement.h"
#include "engine/platform/inquiry.h"
#include "engine/shared/store.h"

enum {
    TRIES_MAX = 5
};

typedef struct {
    const visit *visit;
    const store *store;
    place where;
    int fd;
    inode info;
    const char *fault;  // the first thing that was not right
    const char *action; // under way
} site;

int store_permissions_write(const visit *self, const store *subject, int fd, const inode *info,
                            const permissions *before, const permissions *after) {
    if (permissions_equal(before, after))
        return 0;
    if (after->count > PERMISSIONS_FOREIGN_MAX)
        return -E2BIG;
    bool older = info->born && info->born <= subject->since && info->uid == subject->held.ids.owner;
    journal *book = self->all->memory->journal;
    int r = older && journal_state(book).begun ? journal_note(book, info, before, after) : 0;
    return r < 0 ? r : permissions_write(fd, before, after);
}

// True if it is to be fixed.
static bool site_lacks(site *self, const char *fault, const char *action) {
    if (!self->fault)
        self->fault = fault;
    self->action = action;
    return self->visit->fix;
}

static int site_reopen(site *self) {
    fd_release(&self->fd);
    self->fd = surface_place_open(&self->store->held, &self->where);
    return self->fd < 0 ? self->fd : inode_stat(self->fd, "", &self->info);
}

static int site_parent_open(const site *self) {
    const surface *held = &self->store->held;
    size_t size = (size_t)(path_name(self->where.name) - self->where.name);
    auto_free char *name = size ? strndup(self->where.name, size - 1) : strdup(".");
    return name ? subdirectory_open(place_is_jj(&self->where) ? held->jj : held->git, name)
                : -ENOMEM;
}

// Makes it, or takes it over from the agent, whose jj makes one that git has just removed.
static int directory_claim(int parent, const char *name, const boundary_ids *ids) {
    if (mkdirat(parent, name, 0777) < 0 && errno != EEXIST)
        return last_error();
    auto_close int fd = directory_open(parent, name);
    inode above, info;
    permissions before, after;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || (info.uid != 0 && info.uid != ids->agent) ||
        (r = inode_stat(parent, "", &above)) < 0)
        return r;
    if (fchown(fd, ids->owner, above.gid) < 0 || fchmod(fd, S_IRWXU | (above.mode & S_ISGID)) < 0)
        return last_error();
    if ((r = permissions_read(fd, &info, &before)) < 0 ||
        (r = permissions_read(parent, &above, &after)) < 0)
        return r;
    surface_acl_strip(&after, ids);
    permissions_shape(&after, &above, ids, GOAL_OPENED, BIRTH_READABLE);
    return permissions_write(fd, &before, &after);
}

// 1 if it is there.
static int site_find(site *self) {
    const boundary_ids *ids = &self->store->held.ids;
    int r = site_reopen(self);
    if (r == -ENOENT && self->where.optional)
        return 0;
    if (r == -ENOENT || (r == 0 && self->info.uid == ids->agent)) {
        if (!site_lacks(self, r < 0 ? "it is missing" : "the agent owns it", "make it"))
            return 0;
        auto_close int parent = site_parent_open(self);
        if ((r = parent < 0 ? parent : directory_claim(parent, path_name(self->where.name), ids)) ==
            0)
            r = site_reopen(self);
    }
    if (r == 0 && self->info.uid != ids->owner) {
        self->action = "share a directory that is not the owner's";
        return -EPERM;
    }
    return r < 0 ? r : 1;
}

// Whoever makes objects/info can name other stores, and objects/pack can hold any object.
static int objects_complete(site *self) {
    static const char *const names[] = {"info", "pack"};
    int r = 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(names); i++) {
        if ((r = inode_stat(self->fd, names[i], &(inode){0})) == -ENOENT)
            r = site_lacks(self, "info or pack is missing from it", "complete it")
                    ? directory_claim(self->fd, names[i], &self->store->held.ids)
                    : 0;
    }
    return r;
}

static int site_mount(site *self) {
    int r = confinement_holds(self->fd);
    if (r == 0) {
        if (!site_lacks(self, "it is not mounted nosymfollow", "mount it nosymfollow"))
            return 0;
        if ((r = confinement_add(self->fd)) == 0)
            r = site_reopen(self);
    }
    auto_free char *path = path_join(store_top(self->store, &self->where), self->where.name);
    if (r < 0 || (r = path ? confinement_is_public(self->fd, path) : -ENOMEM) != 0)
        return r < 0 ? r : 0;
    self->action = "mount it for other processes, from the service's own mount namespace";
    return -ENOTSUP;
}

static int site_stick(site *self) {
    if (self->info.mode & S_ISVTX || !site_lacks(self, "it is not sticky", "make it sticky"))
        return 0;
    return fchmod(self->fd, (self->info.mode & ALLPERMS) | S_ISVTX) < 0 ? last_error() : 0;
}

// The gate may shut it at any time, so the journal learns of both forms.
static int site_shape(site *self, bool open) {
    const boundary_ids *ids = &self->store->held.ids;
    permissions before, opened, shut;
    int r = inode_stat(self->fd, "", &self->info);
    if (r < 0 || (r = permissions_read(self->fd, &self->info, &before)) < 0)
        return r;
    permissions_copy(&opened, &before);
    surface_acl_open(&opened, &self->info, ids, self->where.birth);
    permissions_copy(&shut, &opened);
    surface_acl_shut(&shut, ids);
    bool was_shut = permissions_equal(&before, &shut);
    if ((open ? permissions_equal(&before, &opened) : was_shut) ||
        !site_lacks(self,
                    was_shut ? "it is shut, so the agent's jj cannot commit"
                             : "its entries for the agent are not in place",
                    "change its ACL"))
        return 0;
    r = store_permissions_write(self->visit, self->store, self->fd, &self->info, &before, &shut);
    return r < 0 || !open ? r
                          : store_permissions_write(self->visit, self->store, self->fd, &self->info,
                                                    &shut, &opened);
}

static int site_settle(site *self, size_t index, bool open, const inquiry *agent) {
    int r = site_find(self);
    if (r <= 0)
        return r;
    if ((index == PLACE_OBJECTS && (r = objects_complete(self)) < 0) ||
        (index < PLACE_FAN_OUT && (r = site_mount(self)) < 0) ||
        (!place_is_jj(&self->where) && (r = site_stick(self)) < 0) ||
        (r = site_shape(self, open)) < 0 || self->visit->fix)
        return r < 0 ? r : 0;
    const unsigned all = RIGHT_READ | RIGHT_WRITE | RIGHT_SEARCH;
    inquiry_answer answer;
    if ((r = inquiry_ask(agent, self->fd, all, &answer)) == 0 && answer.rights != all)
        (void)site_lacks(self, "the agent cannot write in it", NULL);
    return r;
}

int places_settle(const visit *self, const store *subject, bool open, bool quiet) {
    inquiry agent = {0};
    int r = self->fix ? 0 : inquiry_begin(&agent, &self->job->agent);
    if (r < 0)
        return visit_fail(self, subject->path, "", "take the agent's credentials", r);
    for (size_t i = 0; r == 0 && i < PLACE_COUNT; i++) {
        site each = {self, subject, place_at(i), .fd = -1, .action = "look at it"};
        const char *top = store_top(subject, &each.where);
        // git gc may remove an empty one again while we are making it.
        r = -ENOENT;
        for (int tries = 0; r == -ENOENT && tries < TRIES_MAX; tries++)
            r = site_settle(&each, i, open, &agent);
        if (r < 0)
            (void)visit_fail(self, top, each.where.name, each.action, r);
        else if (!quiet && (each.fd >= 0 || each.fault))
            visit_judge(self, STEP_AGENT_WORKSPACE, top, each.where.name, each.fault,
                        "part of a write surface");
        fd_release(&each.fd);
    }
    inquiry_end(&agent);
    return r;
}
