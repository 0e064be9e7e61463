#include "engine/pass/ways.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/shared/shared.h"

const way *ways_find(const pass *self, const char *path) {
    for (size_t i = 0; i < self->way_count; i++) {
        if (text_equal(self->ways[i].path, path))
            return &self->ways[i];
    }
    return NULL;
}

static int path_stat(const char *path, inode *info) {
    auto_close int fd = walk_pin(path);
    return fd < 0 ? fd : inode_stat(fd, "", info);
}

// Adds each directory from "/" down to `directory`.
static int ways_add(pass *self, const char *directory) {
    bool fenced = false;
    for (size_t size = 1;; size += 1 + strcspn(directory + size + 1, "/")) {
        auto_free char *path = strndup(directory, size);
        if (!path)
            return -ENOMEM;
        const way *known = ways_find(self, path);
        if (known) {
            fenced = known->fenced;
        } else {
            inode info;
            int r = pass_top_of(self, path) ? -ENOENT : path_stat(path, &info);
            if (r < 0 || !S_ISDIR(info.mode))
                return r == -ENOENT ? 0 : r;
            fenced |= text_equal(path, self->request.policy->owner.home) || !(info.mode & S_IXOTH);
            r = array_reserve(&self->ways, &self->way_capacity, self->way_count + 1, sizeof(way));
            if (r < 0)
                return r;
            self->ways[self->way_count++] = (way){pointer_take(&path), fenced};
        }
        if (!directory[size])
            return 0;
    }
}

// A root that is declared through a symlink works by that name too.
static int ways_add_above(pass *self, const char *path) {
    auto_free char *parent = path_parent(path);
    return parent ? ways_add(self, parent) : -ENOMEM;
}

static int share_add(pass *self, const char *path) {
    inode info;
    int r = path_stat(path, &info);
    return r == -ENOENT || r == -ENOTDIR ? 0 : r < 0 ? r : strings_add(&self->tops, path);
}

int ways_survey(pass *self) {
    const policy *rules = self->request.policy;
    int r = 0;
    for (size_t i = 0; r == 0 && i < rules->share.count; i++)
        r = share_add(self, rules->share.items[i]);
    strings_foreach(root, &rules->roots) {
        if (r == 0 && !pass_top_of(self, root))
            r = strings_add(&self->tops, root);
    }
    for (size_t i = 0; r == 0 && i < self->tops.count; i++)
        r = ways_add_above(self, self->tops.items[i]);
    for (size_t i = 0; r == 0 && i < rules->declared_roots.count; i++)
        r = ways_add_above(self, rules->declared_roots.items[i]);
    return r;
}

bool ways_close(const pass *self, const char *path) {
    if (!pass_takes(self, STEP_APPLY_ACL) || pass_top_of(self, path) || ways_find(self, path))
        return false;
    for (size_t i = 0; i < self->way_count; i++) {
        if (self->ways[i].fenced && path_below(path, self->ways[i].path))
            return true;
    }
    return path_below(path, self->request.policy->owner.home);
}

// A FUSE mount refuses root as it does everyone but its maker, so there is only asking.
static int entry_stat(int directory, const char *name, inode *info) {
    int r = inode_stat(directory, name, info);
    if (r == -EACCES)
        *info = (inode){.mode = S_IFDIR, .mount_top = true};
    return r == -EACCES ? 0 : r;
}

enum {
    FENCE_CIRCUMSTANCES = 1 << 20
};

// Gives a settlement, or a negative errno.
static int entry_close(pass *self, int directory, target *found, const char *scope) {
    int r = entry_stat(directory, found->name, &found->info);
    if (r < 0 || S_ISLNK(found->info.mode))
        return r;
    mark claim;
    if ((r = claim_find(self, found, &claim)) < 0 ||
        (self->whole && claim.fresh && claim.value == CLAIM_MET) ||
        target_intruded(self->scouts, found, STEP_APPLY_ACL))
        return r;
    bool file = !S_ISDIR(found->info.mode);
    if (file && found->info.links > 1 && (r = claim_inode(self, &found->info)) < 0)
        return r;
    duty due = {.step = STEP_APPLY_ACL,
                .goal = GOAL_CLOSED,
                .lazy = found->info.mount_top || (file && !(found->info.mode & 077)),
                .scope = scope,
                .scope_kind = SCOPE_INODE};
    if (verdict_recall(self, verdict_key(self, &found->info, FENCE_CIRCUMSTANCES))) {
        target_vouch(self->scouts, found, &due);
        return SETTLED_LASTING;
    }
    auto_close int fd = found->fd = inode_pin(directory, found->name);
    if ((r = fd < 0 ? fd : entry_stat(fd, "", &found->info)) < 0 || S_ISLNK(found->info.mode))
        return r;
    settlement outcome = target_settle(self->scouts, found, &due);
    if (outcome == SETTLED_LASTING && !found->info.mount_top)
        verdict_remember(self, verdict_key(self, &found->info, FENCE_CIRCUMSTANCES), &found->info,
                         1);
    return (int)outcome;
}

typedef struct {
    pass *pass;
    const char *path;
    int fd;
    const char *scope;
} fence;

static int fence_entry(void *context, const char *name, uint64_t number, mode_t type) {
    (void)number;
    (void)type;
    const fence *around = context;
    pass *self = around->pass;
    auto_free char *path = path_join(around->path, name);
    if (!path)
        return -ENOMEM;
    if (!ways_close(self, path) || shared_exemption(self->request.memory->shared, path) ||
        (self->agent.home && path_below(self->agent.home, path)))
        return 0;
    target found;
    target_init(&found, around->path, name, -1);
    int r = entry_close(self, around->fd, &found, around->scope);
    if (r < 0 && r != -ENOENT)
        target_fail(self->scouts, &found, STEP_APPLY_ACL, "look at it", r);
    if ((r < 0 && r != -ENOENT) || r == SETTLED_UNSAFE)
        self->unsafe = true;
    return 0;
}

// With a name, only that entry.
static void way_fence(pass *self, const char *path, const char *name, const char *scope) {
    auto_close int pinned = walk_pin(path);
    auto_close int fd = pinned < 0 ? pinned : directory_open(pinned, ".");
    fence around = {self, path, fd, scope};
    int r = fd < 0 ? fd
            : name ? fence_entry(&around, name, 0, 0)
                   : directory_read(fd, fence_entry, &around);
    if (r < 0 && r != -ENOENT) {
        rows_add_error(self->request.out, STEP_APPLY_ACL, path, "list it", r);
        self->unsafe = true;
    }
}

void ways_fence_entry(pass *self, const char *directory, const char *name) {
    const way *found = ways_find(self, directory);
    if (found && found->fenced)
        way_fence(self, directory, name, NULL);
}

void ways_watch(pass *self) {
    const pass_guardian *guard = self->request.guardian;
    for (size_t i = 0; guard && i < self->way_count; i++) {
        inode info;
        auto_close int fd = walk_pin(self->ways[i].path);
        int r = fd < 0 ? fd : inode_stat(fd, "", &info);
        if (r == 0)
            guard->watch(guard->context,
                         &(pass_directory){self->ways[i].path, fd, &info, .way = true},
                         self->request.out);
        else if (r != -ENOENT)
            rows_add_error(self->request.out, STEP_GUARD, self->ways[i].path, "watch it", r);
    }
}

void ways_fence(pass *self) {
    for (size_t i = 0; i < self->way_count; i++) {
        if (self->ways[i].fenced)
            way_fence(self, self->ways[i].path, NULL, NULL);
    }
    // A home that holds nothing to share is closed whole.
    const char *home = self->request.policy->owner.home;
    if (ways_close(self, home)) {
        auto_free char *parent = path_parent(home);
        if (parent)
            way_fence(self, parent, path_name(home), home);
        else
            rows_add_error(self->request.out, STEP_APPLY_ACL, home, "look at it", -ENOMEM);
    }
}

static void way_open(pass *self, const char *path) {
    target found;
    auto_close int fd = walk_pin(path);
    target_init(&found, path, "", fd);
    int r = fd < 0 ? fd : inode_stat(fd, "", &found.info);
    if (r < 0)
        target_fail(self->scouts, &found, STEP_APPLY_ACL, "look at it", r);
    else if (!target_intruded(self->scouts, &found, STEP_APPLY_ACL))
        target_settle(self->scouts, &found,
                      &(duty){.step = STEP_APPLY_ACL, .goal = GOAL_PASSAGE, .birth = BIRTH_PLAIN});
}

void ways_open(pass *self) {
    if (self->request.mode == PASS_FIX && (self->unsafe || *self->request.stop))
        return;
    for (size_t i = self->way_count; i-- > 0;) {
        if (self->ways[i].fenced)
            way_open(self, self->ways[i].path);
    }
}
