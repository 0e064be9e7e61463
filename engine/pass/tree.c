// The steps at a directory.
//
// What is to be closed is closed on entering. What is to be shared gets its default ACL on
// entering, so that nothing made during the walk escapes, and is opened on leaving, once all in
// it is settled. If something in it could not be settled it is held closed instead.

#include "engine/pass/tree.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/directory.h"
#include "engine/pass/holdings.h"
#include "engine/pass/ways.h"
#include "engine/shared/shared.h"

typedef struct {
    pass *pass;
    zone outer;           // around the top; with `names`, of its entries
    const strings *names; // the top itself is not looked at, only these entries
} tree;

// 1 if the agent cannot get into a directory outside the roots.
static int pointed_is_closed(const pass *self, const target *found) {
    if (ways_close(self, found->directory))
        return 1;
    inquiry_answer answer;
    int r = inquiry_ask(&self->inquiry, found->fd, RIGHT_SEARCH, &answer);
    return r < 0 ? r : !answer.rights && !ways_find(self, found->directory);
}

static void directory_spoil(const tree *walk, walk_directory *directory) {
    if (directory)
        ((directory_state *)directory->state)->unsafe = true;
    else
        walk->pass->unsafe = true;
}

static void directory_settle(const tree *walk, scout *self, walk_directory *directory,
                             target *found) {
    const directory_state *state = directory->state;
    duty due = directory_duty(walk->pass, directory);
    due.changed = state->birth_changed;
    due.unreachable = state->where.held;
    due.arrived = state->where.arrived;
    if (state->remembered) {
        target_vouch(self, found, &due);
        return;
    }
    settlement outcome = target_settle(self, found, &due);
    if (outcome == SETTLED_UNSAFE)
        directory_spoil(walk, directory->parent);
    // Under the ctime at which it was classified. What is due at a git-dir depends on its config
    // too.
    if (outcome == SETTLED_LASTING && !state->claimed && !(state->where.flags & ZONE_GIT_TOP))
        verdict_remember(walk->pass,
                         verdict_key(walk->pass, &directory->info, state->circumstances),
                         &directory->info, state->kind);
}

// True if the agent cannot get at more of it than before this pass.
static bool directory_hold(const tree *walk, scout *self, const zone *where, target *found) {
    if (target_load(found) < 0)
        return false;
    if (permissions_stance(&found->current, &walk->pass->ids) != STANCE_UNMARKED)
        return true;
    duty due = {.step = STEP_APPLY_ACL,
                .goal = GOAL_HELD,
                .unreachable = where->held,
                .arrived = where->arrived};
    return pass_takes(walk->pass, due.step) && target_settle(self, found, &due) != SETTLED_UNSAFE;
}

static int shared_prepare(const tree *walk, scout *self, walk_directory *directory, target *found) {
    directory_state *state = directory->state;
    // One that arrives from outside is closed whole, which is quicker than closing what it holds.
    if (walk->pass->request.guardian && directory->parent &&
        permissions_stance(&found->current, &walk->pass->ids) == STANCE_UNMARKED) {
        if (!state->where.arrived)
            state->where.arrived = found->info.changed;
        (void)directory_hold(walk, self, &state->where, found);
    }
    duty due = directory_duty(walk->pass, directory);
    int r = target_settle_birth(self, found, &due);
    state->birth_changed = r > 0;
    state->due_on_leaving = r >= 0;
    return r;
}

// True unless the guard knew of it already.
static bool directory_watch(const tree *walk, const walk_directory *directory) {
    const directory_state *state = directory->state;
    const pass_request *request = &walk->pass->request;
    unsigned flags = state->where.flags;
    // Git's 256 fan-out directories would take most of the watches, to tell of nothing.
    if (flags & ZONE_OPAQUE && strlen(directory->name) == 2 &&
        strspn(directory->name, "0123456789abcdef") == 2)
        return false;
    bool jj_store = directory->parent && name_is(directory->name, "repo") &&
                    name_is(directory->parent->name, ".jj");
    pass_directory seen = {directory->path,
                           directory->fd,
                           &directory->info,
                           .landmark = !directory->parent || jj_store || flags & ZONE_GIT_TOP,
                           .store = flags & ZONE_STORE,
                           .held = state->held};
    return request->guardian->watch(request->guardian->context, &seen, request->out);
}

// 1 if its entries are to be visited.
static int shared_enter(const tree *walk, scout *self, walk_directory *directory, target *found) {
    directory_state *state = directory->state;
    const pass_request *request = &walk->pass->request;
    int r = 0;
    if (state->remembered || request->mode != PASS_FIX)
        directory_settle(walk, self, directory, found);
    else if ((r = shared_prepare(walk, self, directory, found)) < 0)
        return r;
    if (state->where.flags & ZONE_GIT_TOP &&
        (r = holdings_note(walk->pass, directory->path, NULL)) < 0)
        return r;
    if (!request->guardian)
        return 1;
    state->files_skipped = !pass_takes(walk->pass, STEP_DENY_SECRETS);
    state->links_only = state->held && request->guardian->closing_only;
    return directory_watch(walk, directory) || !request->shallow || state->birth_changed;
}

// A mount can bring in anything, the whole system included, so only the owner's own is taken on.
static bool mount_is_foreign(const tree *walk, scout *self, const walk_directory *directory) {
    const directory_state *state = directory->state;
    if (!directory->parent || !directory->info.mount_top ||
        directory->info.uid == walk->pass->ids.owner)
        return false;
    if (state->kind == DIRECTORY_SHARED || state->kind == DIRECTORY_POINTED) {
        rows_addf(self->pass->request.out, zone_step(state->where.flags), ROW_ERROR,
                  directory->path, "chown its top directory to yourself, or list it in exclude",
                  "a mount that is not the owner's, so it was not entered");
        directory_spoil(walk, directory->parent);
        return true;
    }
    return state->kind == DIRECTORY_SEALED;
}

// 1 if its entries are to be visited.
static int directory_admit(const tree *walk, scout *self, walk_directory *directory) {
    directory_state *state = directory->state;
    const walk_directory *parent = directory->parent;
    const zone *outer = parent ? &((const directory_state *)parent->state)->where : &walk->outer;
    exemption exempt = shared_exemption(walk->pass->request.memory->shared, directory->path);
    if (exempt == EXEMPT_TREE ||
        (parent && outer->scope && strings_contain(&walk->pass->tops, directory->path)))
        return 0;
    target *found = &state->found;
    int r = directory_classify(walk->pass, outer, parent ? parent->path : NULL, state);
    if (r < 0)
        return r;
    if (exempt == EXEMPT_SELF)
        return state->files_skipped = true;
    if (target_intruded(self, found, zone_step(state->where.flags)) ||
        mount_is_foreign(walk, self, directory) || state->kind == DIRECTORY_IGNORED)
        return 0;
    if (state->kind == DIRECTORY_SHARED)
        return shared_enter(walk, self, directory, found);
    if (state->kind != DIRECTORY_SEALED)
        directory_settle(walk, self, directory, found);
    if (state->kind == DIRECTORY_POINTED && (r = pointed_is_closed(walk->pass, found)) != 0) {
        state->where.flags |= ZONE_SEALED;
        state->where.depth_limit = directory->depth + POINTED_SEALED_DEPTH;
    }
    bool too_deep = state->where.depth_limit && directory->depth >= state->where.depth_limit;
    return r < 0 ? r : !too_deep && state->kind != DIRECTORY_EXCLUDED;
}

static void directory_enter(void *context, size_t thread, walk_directory *directory) {
    const tree *walk = context;
    scout *self = &walk->pass->scouts[thread];
    directory_state *state = directory->state;
    target_init(&state->found, directory->path, "", directory->fd);
    state->found.info = directory->info;
    int r;
    if (walk->names && !directory->parent) {
        state->where = walk->outer;
        r = walk_list_names(directory, walk->names);
    } else if ((r = directory_admit(walk, self, directory)) > 0) {
        r = walk_list(directory);
    }
    if (r < 0) {
        target_fail(self, &state->found, zone_step(state->where.flags), "look at it", r);
        directory_spoil(walk, state->due_on_leaving ? directory : directory->parent);
    }
}

static void directory_leave(void *context, size_t thread, walk_directory *directory) {
    const tree *walk = context;
    scout *self = &walk->pass->scouts[thread];
    directory_state *state = directory->state;
    if (*walk->pass->request.stop || !(state->due_on_leaving || state->unsafe))
        return;
    if (!state->unsafe)
        directory_settle(walk, self, directory, &state->found);
    else if (state->due_on_leaving && !directory_hold(walk, self, &state->where, &state->found))
        directory_spoil(walk, directory->parent);
}

static void directory_files(void *context, size_t thread, walk_directory *directory,
                            const walk_entry *entries, size_t count) {
    const tree *walk = context;
    const directory_state *state = directory->state;
    if (state->files_skipped)
        return;
    bool hostile = directory->info.mode & (S_IWGRP | S_IWOTH) & ~(S_IWGRP & ~walk->pass->ids.umask);
    walk_entry links[WALK_BATCH_MAX];
    size_t link_count = 0;
    for (size_t i = 0; state->links_only && i < count; i++) {
        if (S_ISLNK(entries[i].type))
            links[link_count++] = entries[i];
    }
    if (!tree_files_settle(&walk->pass->scouts[thread], &state->where, directory->fd,
                           directory->path, hostile, state->links_only ? links : entries,
                           state->links_only ? link_count : count))
        directory_spoil(walk, directory);
}

static void directory_fail(void *context, walk_directory *parent, const char *name, int error) {
    const tree *walk = context;
    target found;
    target_init(&found, parent->path, name, -1);
    // Reporting touches only the pass, so any scout will do.
    target_fail(walk->pass->scouts, &found,
                zone_step(((const directory_state *)parent->state)->where.flags), "enter it",
                error);
    directory_spoil(walk, parent);
}

static void tree_run(tree *walk, int fd, const char *path) {
    static const walk_visitor visitor = {sizeof(directory_state), directory_enter, directory_files,
                                         directory_leave,         directory_fail,  .waits = true};
    pass *self = walk->pass;
    int r = fd < 0 ? fd : walk_run(&visitor, walk, fd, path, self->request.stop);
    if (r < 0) {
        rows_add_error(self->request.out, zone_step(walk->outer.flags), path, "enter it", r);
        self->unsafe = true;
    }
}

void tree_walk_zone(pass *self, int fd, const char *path, const zone *where) {
    tree_run(&(tree){self, *where, NULL}, fd, path);
}

static void top_file_settle(pass *self, const char *top, mode_t type) {
    auto_free char *directory = path_parent(top);
    auto_close int fd = directory ? walk_pin(directory) : -ENOMEM;
    if (fd < 0)
        rows_add_error(self->request.out, STEP_APPLY_ACL, top, "look at it", fd);
    if (fd < 0 || !tree_files_settle(self->scouts, &(zone){.root_size = strlen(directory)}, fd,
                                     directory, true, &(walk_entry){path_name(top), 0, type}, 1))
        self->unsafe = true;
}

void tree_walk_top(pass *self, const char *top) {
    auto_close int fd = walk_pin(top);
    inode info;
    if (fd >= 0 && inode_stat(fd, "", &info) == 0 && !S_ISDIR(info.mode) &&
        strings_contain(&self->request.policy->share, top))
        top_file_settle(self, top, info.mode & S_IFMT);
    else if (fd == -ENOENT)
        rows_addf(self->request.out, STEP_APPLY_ACL, ROW_ERROR, top,
                  "bring it back, or take it out of the declaration", "it is missing");
    else
        tree_run(&(tree){self, {.root_size = strlen(top)}, NULL}, fd, top);
}

void tree_walk_entries(pass *self, const char *directory, const strings *names) {
    const char *top = pass_top_of(self, directory);
    tree walk = {.pass = self, .names = names};
    auto_close int fd = top ? directory_descend(self, top, directory, &walk.outer) : -ENOENT;
    if (fd != -ENOENT && fd != -ENOTDIR)
        tree_run(&walk, fd, directory);
}
