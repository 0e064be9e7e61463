// The steps at a file. This is the hot path: with its verdict remembered, a file costs one stat.
// The others are opened, read by a worker a batch at a time, and then settled.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/pass/tree.h"
#include "engine/scan/content.h"

typedef enum {
    FILE_UNKNOWN,
    FILE_SHARED,
    FILE_PRIVATE,
    FILE_SECRET,
    FILE_POINTED,
} file_verdict;

typedef struct {
    target found;
    unsigned flags;
    file_verdict verdict;
    bool pinned, unread;
    const content_verdict *content; // or NULL
} file_case;

typedef struct {
    scout *scout;
    const zone *where;
    int fd;
    const char *directory;
    bool hostile, safe;
    size_t count;
    file_case cases[WALK_BATCH_MAX];
    content_verdict contents[WALK_BATCH_MAX];
} batch;

// A second name may be one that the agent made for a file that it could not reach. Where the
// umask hides every file from others, git's and pnpm's own links must still count.
static bool links_are_honest(const pass *self, const target *found, unsigned flags) {
    return found->info.links == 1 ||
           (self->ids.umask & S_IROTH &&
            (flags & ZONE_OPAQUE || strstr(found->directory, "/node_modules/")));
}

// Whether it has that stance on a system where no mode holds the group's entry down.
static bool entries_outrank_mode(const pass *self, const target *found, stance wanted) {
    return !PERMISSIONS_HEED_MODE && found->loaded &&
           permissions_stance(&found->current, &self->ids) == wanted;
}

static duty file_duty(const batch *self, const file_case *file) {
    const pass *shared = self->scout->pass;
    const target *found = &file->found;
    step_id step = zone_step(file->flags);
    switch (file->verdict) {
    case FILE_SECRET:
        return (duty){.step = STEP_DENY_SECRETS,
                      .goal = GOAL_CLOSED,
                      .scope = self->where->scope,
                      .scope_kind = SCOPE_TARGET,
                      .rule = file->content && file->content->rule[0] ? file->content->rule : NULL};
    case FILE_POINTED:
        return zone_pointed_duty(shared, self->where, found, pass_top_of(shared, found->directory));
    case FILE_PRIVATE:
        // A chmod must not be enough to make a control file writable.
        if (file->flags & ZONE_CONTROL && S_ISREG(found->info.mode) && !(found->info.mode & 077))
            return (duty){.step = step, .goal = GOAL_UNWRITABLE, .private = true};
        return (duty){.step = step,
                      .goal = GOAL_CLOSED,
                      .lazy = !entries_outrank_mode(shared, found, STANCE_HELD),
                      .private = true};
    default:
        return (duty){.step = step, .goal = GOAL_SHARED};
    }
}

static bool file_is_git_own(const batch *self, const file_case *file, const char *name) {
    return self->where->flags & ZONE_GIT_TOP && name_is(file->found.name, name);
}

static int file_open(const batch *self, file_case *file) {
    target *found = &file->found;
    // Opening git's index would break the guard's own lease on it.
    file->pinned =
        !S_ISREG(found->info.mode) || self->hostile || file_is_git_own(self, file, "index");
    if (!file->pinned && (found->fd = regular_file_open(self->fd, found->name)) == -EAGAIN)
        file->pinned = true; // somebody holds a lease on it
    if (file->pinned)
        found->fd = inode_pin(self->fd, found->name);
    int r = found->fd < 0 ? found->fd : inode_stat(found->fd, "", &found->info);
    bool replaced =
        r == -ELOOP || (r == 0 && (S_ISDIR(found->info.mode) || S_ISLNK(found->info.mode)));
    return replaced ? -ENOENT : r;
}

// As far as its name and permissions tell.
static int file_classify(const batch *self, file_case *file) {
    const pass *shared = self->scout->pass;
    target *found = &file->found;
    if (file->flags & (ZONE_SECRET | ZONE_VAULT))
        return FILE_SECRET;
    if (file->flags & ZONE_POINTED)
        return FILE_POINTED;
    if (!S_ISREG(found->info.mode))
        return FILE_PRIVATE;
    int r = target_load(found);
    if (r < 0)
        return r;
    // Git's objects and jj's files start out as 0600, which there says nothing of what is meant.
    if (entries_outrank_mode(shared, found, STANCE_OPEN) &&
        (file->flags & ZONE_OPAQUE || strstr(found->directory, "/.jj/")))
        return FILE_SHARED;
    bool trust_group =
        found->info.uid == shared->ids.owner && links_are_honest(shared, found, file->flags);
    return permissions_private(&found->current, &found->info, trust_group) ? FILE_PRIVATE
                                                                           : FILE_SHARED;
}

static bool file_may_hold_secret(const batch *self, const file_case *file) {
    bool own_format = file->flags & ZONE_OPAQUE || file_is_git_own(self, file, "index") ||
                      (file->flags & ZONE_STORE && file->verdict == FILE_PRIVATE);
    return (file->verdict == FILE_SHARED || file->verdict == FILE_PRIVATE) &&
           S_ISREG(file->found.info.mode) && file->found.info.size > 0 && !own_format &&
           !(file->flags & ZONE_ALLOWED);
}

// Whether it stays closed through this pass, whatever it holds.
static bool file_stays_closed(const pass *shared, const file_case *file) {
    const pass_guardian *guard = shared->request.guardian;
    if (guard && guard->closing_only)
        return target_is_closed(shared, &file->found) ||
               (PERMISSIONS_HEED_MODE && !(file->found.info.mode & 077));
    return shared->request.mode != PASS_FIX && target_is_closed(shared, &file->found) &&
           permissions_stance(&file->found.current, &shared->ids) == STANCE_HELD;
}

// No guard may have seen the links that were made along with it, and one may lie further on.
// Git's config cannot wait, as it decides what is born beside it.
static bool file_awaits_links(const batch *self, const file_case *file) {
    const pass *shared = self->scout->pass;
    return shared->whole && shared->request.mode == PASS_FIX && !shared->claims_known &&
           file->verdict == FILE_SHARED && target_is_closed(shared, &file->found) &&
           !file_is_git_own(self, file, "config");
}

// 1 if it is to be settled.
static int file_prepare(batch *self, file_case *file) {
    int r = file->found.fd < 0 ? file_open(self, file) : 0;
    if (r < 0 || target_intruded(self->scout, &file->found, zone_step(file->flags)) ||
        (r = file_classify(self, file)) < 0)
        return r;
    file->verdict = (file_verdict)r;
    if (file_awaits_links(self, file))
        return pass_revisit(self->scout->pass, self->directory, file->found.name);
    file->unread = file_may_hold_secret(self, file);
    if (file->unread && file->pinned) {
        auto_close int pinned = file->found.fd;
        file->found.fd = inode_reopen(pinned);
    }
    return file->found.fd < 0 ? file->found.fd : 1;
}

static void batch_read(batch *self) {
    const pass_request *request = &self->scout->pass->request;
    int fds[WALK_BATCH_MAX];
    size_t count = 0;
    for (file_case *file = self->cases; file < self->cases + self->count; file++) {
        if (file->unread && !file_stays_closed(self->scout->pass, file)) {
            file->unread = false;
            file->content = &self->contents[count];
            fds[count++] = file->found.fd;
        }
    }
    int r =
        count > 0 ? content_judge(request->memory, request->policy, fds, count, self->contents) : 0;
    for (size_t i = 0; r < 0 && i < count; i++)
        self->contents[i] = (content_verdict){.error = r};
}

// Gives a settlement, or a negative errno.
static int file_settle(batch *self, file_case *file) {
    pass *shared = self->scout->pass;
    target *found = &file->found;
    int r = file->content ? file->content->error : 0, ruling = CLAIM_NONE;
    if (r == 0 && file->content && file->content->rule[0]) {
        file->verdict = FILE_SECRET;
        r = found->info.links > 1 ? claim_inode(shared, &found->info) : 0;
    } else if (r == 0 && file->verdict == FILE_SHARED) {
        r = ruling = claim_rule(shared, found);
        file->verdict = ruling == CLAIM_SECRET ? FILE_SECRET : FILE_SHARED;
    }
    if (r < 0 || ruling == CLAIM_ELSEWHERE)
        return r < 0 ? r : SETTLED_FOR_NOW;

    duty due = file_duty(self, file);
    due.unreachable = self->where->held;
    due.arrived = self->where->arrived;

    settlement outcome = target_settle(self->scout, found, &due);
    if (outcome == SETTLED_LASTING && ruling == CLAIM_NONE && !file->unread)
        verdict_remember(shared, verdict_key(shared, &found->info, file->flags), &found->info,
                         file->verdict);
    // Whether it is closed decides what is born in the git-dir.
    if (!shared->whole && !shared->claims_known && file_is_git_own(self, file, "config"))
        r = pass_revisit(shared, self->directory, "");
    return r < 0 ? r : (int)outcome;
}

static int symlink_visit(const batch *self, const file_case *file) {
    if (!(file->flags & (ZONE_CONTROL | ZONE_SECRET)))
        return 0;
    pointer_kind kind = file->flags & ZONE_SECRET
                            ? POINTER_SECRET
                            : zone_pointer_kind(self->where, self->directory, file->found.name);
    int r = pointers_add_link(self->scout->pass, kind, &file->found);
    return r < 0 ? r : 0;
}

// All that one stat allows. 1 if it needs a closer look.
static int file_glance(const batch *self, file_case *file, mode_t type) {
    pass *shared = self->scout->pass;
    target *found = &file->found;
    found->info.mode = type;
    bool open_now = self->scout->missing && S_ISREG(type) && !(file->flags & ZONE_SEALED) &&
                    !shared->request.shallow;
    int r = open_now ? file_open(self, file) : inode_stat(self->fd, found->name, &found->info);
    if (r < 0 || target_intruded(self->scout, found, zone_step(file->flags)) ||
        (shared->request.shallow && echo_heard(shared, &found->info)))
        return r;
    bool regular = S_ISREG(found->info.mode);
    if (file->flags & ZONE_CONTROL && regular) {
        pointer_kind kind = zone_pointer_kind(self->where, self->directory, found->name);
        if (kind != POINTER_CONTROL)
            pointers_read_entry(self->scout, kind, self->fd, found);
    }
    // Behind a closed directory only another name could let the agent at it.
    bool secret = file->flags & (ZONE_SECRET | ZONE_VAULT);
    bool reachable = !(file->flags & ZONE_SEALED) ||
                     (secret && (found->info.links > 1 || shared->request.mode == PASS_PROBE));
    if (!reachable || (file->flags & ZONE_POINTED && !regular))
        return 0;
    file->verdict = verdict_recall(shared, verdict_key(shared, &found->info, file->flags));
    if ((secret || file->verdict == FILE_SECRET) && (r = claim_inode(shared, &found->info)) < 0)
        return r;
    self->scout->missing = file->verdict == FILE_UNKNOWN;
    if (file->verdict == FILE_UNKNOWN)
        return 1;
    duty due = file_duty(self, file);
    target_vouch(self->scout, found, &due);
    return 0;
}

static void file_finish(batch *self, file_case *file, int outcome) {
    fd_release(&file->found.fd);
    if (outcome == -ENOENT)
        return;
    if (outcome < 0)
        target_fail(self->scout, &file->found, zone_step(file->flags),
                    file->content ? "read it" : "look at it", outcome);
    self->safe &= outcome >= 0 && outcome != SETTLED_UNSAFE;
}

static void batch_add(batch *self, const walk_entry *entry) {
    file_case *file = &self->cases[self->count];
    target_init(&file->found, self->directory, entry->name, -1);
    file->flags =
        zone_flags_of(self->scout->pass, self->where, self->directory, entry->name, false);
    file->content = NULL;
    int r = S_ISLNK(entry->type) ? symlink_visit(self, file) : file_glance(self, file, entry->type);
    if (r > 0 && (r = file_prepare(self, file)) > 0)
        self->count++;
    else
        file_finish(self, file, r);
}

bool tree_files_settle(scout *self, const zone *where, int fd, const char *directory, bool hostile,
                       const walk_entry *entries, size_t count) {
    batch files; // 40 KB, so only the head is set
    files.scout = self;
    files.where = where;
    files.fd = fd;
    files.directory = directory;
    files.hostile = hostile;
    files.safe = true;
    files.count = 0;
    for (size_t i = 0; i < count; i++)
        batch_add(&files, &entries[i]);
    batch_read(&files);
    for (file_case *file = files.cases; file < files.cases + files.count; file++)
        file_finish(&files, file, file_settle(&files, file));
    self->pass->request.memory->entries += count;
    return files.safe;
}
