#include "engine/pass/directory.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/pass/ways.h"
#include "engine/shared/shared.h"

// Circumstances of a verdict, beside the zone's flags.
enum {
    NAME_EXCLUDED = 1 << 16,
    IS_TOP = 1 << 17
};

// IS_GIT_DIR comes on top of a kind.
enum {
    KIND_BITS = 7,
    IS_GIT_DIR = 8
};

static int shareable_classify(pass *self, target *found, bool top, directory_state *state) {
    if (top)
        return DIRECTORY_SHARED;
    if (state->circumstances & NAME_EXCLUDED)
        return DIRECTORY_EXCLUDED;
    if (state->where.flags & ZONE_SECRET && !zone_is_environment(found->fd))
        return DIRECTORY_SECRET;
    int r = target_load(found);
    if (r < 0)
        return r;
    if (permissions_private(&found->current, &found->info, found->info.uid == self->ids.owner))
        return DIRECTORY_PRIVATE;
    if ((r = claim_rule(self, found)) < 0)
        return r;
    state->claimed = r != CLAIM_NONE;
    state->held = target_is_closed(self, found);
    state->where.held |= state->held;
    return r == CLAIM_NONE     ? DIRECTORY_SHARED
           : r == CLAIM_SECRET ? DIRECTORY_SECRET
                               : DIRECTORY_IGNORED;
}

// Gives the kind, with IS_GIT_DIR, or a negative errno.
static int directory_examine(pass *self, target *found, bool top, directory_state *state) {
    unsigned flags = state->where.flags;
    int kind = DIRECTORY_SEALED;
    if (!(flags & (ZONE_SEALED | ZONE_POINTED)))
        kind = shareable_classify(self, found, top, state);
    else if (state->circumstances & NAME_EXCLUDED)
        kind = DIRECTORY_IGNORED;
    else if (!(flags & ZONE_SEALED))
        kind = DIRECTORY_POINTED;
    if (kind < 0 || flags & ZONE_OPAQUE)
        return kind;
    int git = zone_detect_git(found->fd);
    return git < 0 ? git : kind | (git ? IS_GIT_DIR : 0);
}

int directory_classify(pass *self, const zone *outer, const char *parent, directory_state *state) {
    target *found = &state->found;
    const char *name = path_name(found->directory);
    bool top = !parent;
    state->where = *outer;
    if (!top || name_is(name, ".git") || name_is(name, ".jj"))
        state->where.flags = zone_flags_of(self, outer, parent, name, true);
    bool excluded = !top && !(outer->flags & (ZONE_STORE | ZONE_VAULT)) &&
                    globs_match(&self->request.policy->exclude, parent, outer->root_size, name);
    state->circumstances = state->where.flags | (excluded ? NAME_EXCLUDED : 0) | (top ? IS_TOP : 0);

    int verdict = (int)verdict_recall(self, verdict_key(self, &found->info, state->circumstances));
    state->remembered = verdict != 0;
    if (!verdict && (verdict = directory_examine(self, found, top, state)) < 0)
        return verdict;
    state->kind = verdict & KIND_BITS;
    state->where.flags &= ~(unsigned)ZONE_SECRET;
    if (verdict & IS_GIT_DIR)
        state->where.flags |= ZONE_CONTROL | ZONE_STORE | ZONE_GIT_TOP;
    if (state->kind == DIRECTORY_PRIVATE)
        state->where.flags |= ZONE_SEALED;
    else if (state->kind == DIRECTORY_SECRET)
        state->where.flags |= ZONE_SEALED | ZONE_VAULT;
    return 0;
}

// Git rewrites its config as a new file, so where that is closed for a token, nothing beside it
// may be born readable.
static birth_goal directory_birth(const pass *self, const walk_directory *directory) {
    unsigned flags = ((const directory_state *)directory->state)->where.flags;
    if (!(flags & ZONE_GIT_TOP))
        return flags & ZONE_STORE ? BIRTH_READABLE : BIRTH_CLOSED;
    target config;
    auto_close int fd = inode_pin(directory->fd, "config");
    target_init(&config, directory->path, "config", fd);
    if (fd == -ENOENT)
        return BIRTH_READABLE;
    int r = fd < 0 ? fd : inode_stat(fd, "", &config.info);
    if (r < 0 || (S_ISREG(config.info.mode) && (r = target_load(&config)) < 0)) {
        rows_add_error(self->request.out, STEP_DENY_CONTROL, directory->path, "look at its config",
                       r);
        return BIRTH_CLOSED;
    }
    bool readable =
        !S_ISREG(config.info.mode) ||
        (!target_is_closed(self, &config) &&
         (PERMISSIONS_HEED_MODE || !permissions_private(&config.current, &config.info, true)));
    return readable ? BIRTH_READABLE : BIRTH_CLOSED;
}

duty directory_duty(const pass *self, const walk_directory *directory) {
    const directory_state *state = directory->state;
    const target *found = &state->found;
    step_id step = zone_step(state->where.flags);
    switch (state->kind) {
    case DIRECTORY_SHARED:
        return (duty){.step = step,
                      .goal =
                          strings_contain(&self->tops, directory->path) ? GOAL_OPENED : GOAL_SHARED,
                      .birth = directory_birth(self, directory)};
    case DIRECTORY_POINTED:
        return zone_pointed_duty(self, &state->where, found,
                                 pass_top_of(self, directory->path) ||
                                     ways_close(self, directory->path));
    default:
        return (duty){.step = step,
                      .goal = GOAL_CLOSED,
                      .lazy = found->info.mount_top,
                      .private = state->kind == DIRECTORY_PRIVATE};
    }
}

int directory_descend(pass *self, const char *top, const char *directory, zone *where) {
    auto_close int fd = walk_pin(top);
    auto_free char *parent = NULL;
    *where = (zone){.root_size = strlen(top)};
    for (size_t size = strlen(top);; size += 1 + strcspn(directory + size + 1, "/")) {
        auto_free char *path = strndup(directory, size);
        if (!path)
            return -ENOMEM;
        if (parent) {
            auto_close int above = fd_take(&fd);
            fd = inode_pin(above, path_name(path));
        }
        directory_state state = {0};
        target *found = &state.found;
        target_init(found, path, "", fd);
        int r = fd < 0 ? fd : inode_stat(fd, "", &found->info);
        exemption exempt = shared_exemption(self->request.memory->shared, path);
        if (r == 0 && (exempt == EXEMPT_TREE || (exempt == EXEMPT_SELF && !directory[size]) ||
                       !S_ISDIR(found->info.mode) || found->info.uid == self->ids.agent))
            r = -ENOENT;
        if (r < 0 || (r = directory_classify(self, where, parent, &state)) < 0)
            return r;
        if (state.kind != DIRECTORY_SHARED)
            return -ENOENT;
        *where = state.where;
        if (!directory[size])
            return fd_take(&fd);
        free(parent);
        parent = pointer_take(&path);
    }
}
