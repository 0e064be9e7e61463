// Taking a write surface away. Each part can be done again, so after a failure or a crash the
// store stays recorded, and shut, until a later try has finished.

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/confinement.h"
#include "engine/platform/flush.h"
#include "engine/shared/store.h"

enum {
    COPY_MAX = 1 << 30
};

// A copy, since the agent may still hold its own file open for writing.
static int file_replace_by_copy(const sweep *self, const char *name) {
    const account *owner = &self->visit->job->rules->owner;
    auto_close int pinned = inode_pin(self->fd, name);
    auto_buffer buffer content = {0};
    inode info;
    int r = pinned < 0 ? pinned : inode_stat(pinned, "", &info);
    if (r < 0 || !S_ISREG(info.mode) || info.uid != self->store->held.ids.agent)
        return r;
    auto_close int source = inode_reopen(pinned);
    if ((r = source < 0 ? source : fd_read_all(source, COPY_MAX, &content)) < 0)
        return r;
    char draft[32];
    (void)snprintf(draft, sizeof draft, ".tmp%08x", randombytes_random());
    auto_close int fd = openat(self->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               info.mode & S_IROTH ? 0644 : 0600);
    if (fd < 0)
        return last_error();
    r = fd_write_all(fd, content.data, content.size);
    if (r == 0 &&
        (fchown(fd, owner->uid, owner->gid) < 0 || renameat(self->fd, draft, self->fd, name) < 0))
        r = last_error();
    if (r < 0)
        (void)unlinkat(self->fd, draft, 0);
    return r;
}

// Objects are verified apart, and what is nothing of jj's stays as the intrusion that it is.
static int file_reclaim(const sweep *self, const char *name, const inode *info) {
    if (info->uid != self->store->held.ids.agent || !S_ISREG(info->mode) ||
        !sweep_expects(self, name))
        return 0;
    if (name[0] == '.' || strstr(name, "lock"))
        return unlinkat(self->fd, name, 0) < 0 ? last_error() : 0;
    return self->index >= PLACE_FAN_OUT ? 0 : file_replace_by_copy(self, name);
}

typedef struct {
    const visit *visit;
    const store *store;
    atomic_int failed;
} stripping;

// Back to what the walk would have made of it.
static int inode_strip(const stripping *self, int fd, bool changed_by_us) {
    const boundary_ids *ids = &self->store->held.ids;
    inode info;
    permissions before, after;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || info.uid != ids->owner || !(S_ISDIR(info.mode) || S_ISREG(info.mode)) ||
        (r = permissions_read(fd, &info, &before)) < 0)
        return r;
    bool older = info.born && info.born <= self->store->since, exact = false;
    if (!changed_by_us && (older || !surface_acl_marks(&before, ids)))
        return 0;
    // An earlier revert may have taken all else away, and then nothing of ours may come back.
    journal_head head = journal_state(self->visit->all->memory->journal);
    permissions_copy(&after, &before);
    if (older && head.begun &&
        (r = journal_restore(self->visit->all->memory->journal, &info, &after, &exact)) < 0)
        return r;
    if (!exact)
        surface_acl_strip(&after, ids);
    if (head.applied)
        permissions_shape(&after, &info, ids, S_ISDIR(info.mode) ? GOAL_SHARED : GOAL_UNWRITABLE,
                          BIRTH_READABLE);
    return store_permissions_write(self->visit, self->store, fd, &info, &before, &after);
}

static void stripping_note(stripping *self, const char *directory, const char *name, int error) {
    if (error < 0 && error != -ENOENT)
        self->failed = visit_fail(self->visit, directory, name, "take our entries out", error);
}

static bool directory_is_place(const store *subject, const char *path, bool jj) {
    const char *below = path_below(path, jj ? subject->path : subject->origin.git_dir);
    return below && place_is_named(below, jj);
}

static void directory_strip(void *context, size_t walker, walk_directory *directory) {
    (void)walker;
    stripping *self = context;
    bool ours = directory_is_place(self->store, directory->path, true) ||
                directory_is_place(self->store, directory->path, false);
    int r = inode_strip(self, directory->fd, ours);
    if (r == 0 && directory->info.uid != self->store->held.ids.agent)
        r = walk_list(directory);
    stripping_note(self, directory->path, "", r);
}

static void files_strip(void *context, size_t walker, walk_directory *directory,
                        const walk_entry *entries, size_t count) {
    (void)walker;
    stripping *self = context;
    bool widened = directory_is_place(self->store, directory->path, true);
    for (const walk_entry *each = entries; each < entries + count; each++) {
        auto_close int fd = inode_pin(directory->fd, each->name);
        stripping_note(self, directory->path, each->name, inode_strip(self, fd, widened));
    }
}

static void directory_skip(void *context, walk_directory *parent, const char *name, int error) {
    stripping_note(context, parent->path, name, error);
}

static int place_strip(stripping *self, size_t index) {
    static const walk_visitor visitor = {0, directory_strip, files_strip, NULL,
                                         .fail = directory_skip};
    static const atomic_bool never;
    place where = place_at(index);
    auto_free char *path = path_join(store_top(self->store, &where), where.name);
    auto_close int fd = path ? surface_place_open(&self->store->held, &where) : -ENOMEM;
    return fd < 0 ? fd : walk_run(&visitor, self, fd, path, &never);
}

// Its mount, its sticky bit, and the directory itself if we made it and it is empty.
static int place_release(const store *subject, size_t index) {
    place where = place_at(index);
    char found = json_string_value(json_object_get(subject->record, "found"))[index];
    auto_close int fd = surface_place_open(&subject->held, &where);
    inode info;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || info.uid != subject->held.ids.owner)
        return r;
    if (found != 't' && info.mode & S_ISVTX &&
        fchmod(fd, info.mode & ALLPERMS & ~(mode_t)S_ISVTX) < 0)
        return last_error();
    auto_close int parent = directory_open(fd, "..");
    if (parent < 0 || (r = confinement_holds(fd)) < 0 ||
        (r > 0 && (r = confinement_remove(fd)) < 0))
        return parent < 0 ? parent : r;
    if (found == '-')
        (void)unlinkat(parent, path_name(where.name), AT_REMOVEDIR);
    return 0;
}

static int places_withdraw(const visit *self, const store *subject) {
    stripping each = {.visit = self, .store = subject};
    for (size_t i = 0; i < PLACE_FAN_OUT; i++) {
        place where = place_at(i);
        stripping_note(&each, store_top(subject, &where), where.name, place_strip(&each, i));
    }
    for (size_t i = PLACE_COUNT; !each.failed && i-- > 0;) {
        place where = place_at(i);
        int r = place_release(subject, i);
        if (r < 0 && r != -ENOENT)
            return visit_fail(self, store_top(subject, &where), where.name, "unmount it", r);
    }
    return each.failed;
}

// Once the files are the owner's, nothing tells the agent's operations from theirs.
static int operations_mention(const visit *self, const store *subject) {
    visit last = *self;
    size_t count = 0;
    if (!(last.out = rows_new(false)))
        return -ENOMEM;
    operations_judge(&last, subject);
    const row *found = rows_sorted(last.out, &count);
    int r = 0;
    for (size_t i = 0; r == 0 && i < count && row_status_fails(found[i].status); i++)
        r = lane_note(self->job, "Look at %.12s with jj op show in %s: %s.",
                      path_name(found[i].target), subject->origin.repository, found[i].detail);
    rows_free(last.out);
    return r;
}

int store_shut(shared_stores *all, store *subject) {
    int r = surface_shut(&subject->held);
    subject->withdrawing = true;
    if (r == 0)
        gate_release(&all->gate, &subject->held);
    return r;
}

static int surface_withdraw(const visit *self, store *subject) {
    int r = store_shut(self->all, subject);
    if (r < 0)
        return failure_set(self->job->why, r, "cannot shut %s: %s", subject->path, strerror(-r));
    if ((r = links_refuse(self, subject)) < 0 ||
        (subject->present && (r = operations_mention(self, subject)) < 0))
        return r;
    // A forged object stays the agent's, and from now on the walk reports it.
    if (subject->present && (r = lane_repository_check(self->job, &subject->origin)) == 0 &&
        (r = objects_reclaim(self, subject, &(object_id){""})) == -EBADMSG)
        r = lane_note(self->job, "%s.", self->job->why->text);
    if (r < 0)
        return r;
    if (places_sweep(self, subject, 0, PLACE_COUNT, file_reclaim, NULL) < 0 ||
        places_withdraw(self, subject) < 0)
        return visit_verdict(self);
    return volume_flush(subject->held.jj);
}

static int store_forget(const visit *self, store *subject) {
    auto_free char *path = strdup(subject->path), *git_dir = strdup(subject->origin.git_dir);
    bool present = subject->present;
    if (!path || !git_dir)
        return -ENOMEM;
    store_remove(self->all, subject);
    int r = stores_save(self->all, self->job->why);
    int told = stores_announce(self->all, self->job->why);
    if (r < 0 || told < 0 || !present)
        return r < 0 ? r : told;
    r = visit_refresh(self, git_dir, "");
    return r < 0 ? r : visit_refresh(self, path, "");
}

int store_withdraw(const visit *self, store *subject) {
    int r = store_attach(self->all, subject);
    if (r < 0 && r != -ENOENT)
        return failure_set(self->job->why, r, "cannot open %s: %s", subject->path, strerror(-r));
    // One that was moved while we held it can still be reached.
    if ((subject->held.jj >= 0 && (r = surface_withdraw(self, subject)) < 0) ||
        (r = config_restore(self, subject)) < 0 ||
        (subject->present && (r = settings_restore(self, subject)) < 0))
        return r;
    return store_forget(self, subject);
}
