// A view is a mount namespace with an empty, read-only tmpfs over each hidden path, and a pid
// namespace, without which /proc/PID/root would lead to another process's view. A user namespace
// made inside inherits the covers locked, so it can neither unmount them nor bind round them.

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/linux/fd_path.h"
#include "engine/platform/linux/mount_table.h"
#include "engine/platform/linux/view_state.h"

// The covers are made here, while it is between the old procfs and the new.
#define STAGE "/proc"
#define INERT (MS_NOSUID | MS_NODEV)

static int namespaces_enter(void) {
    if (unshare(CLONE_NEWNS | CLONE_NEWPID) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return last_error();
    pid_t first = fork();
    if (first > 0)
        _exit(0); // the caller goes on as the first process
    return first < 0 ? last_error() : 0;
}

static int file_identity_set(uid_t uid, gid_t gid) {
    (void)setfsgid(gid);
    (void)setfsuid(uid);
    return (uid_t)setfsuid((uid_t)-1) == uid && (gid_t)setfsgid((gid_t)-1) == gid ? 0 : -EPERM;
}

// With the user's rights, so that the answer tells nothing of what only root can see.
static int targets_find(view *self, const view_wish *wish, failure *why) {
    if (setgroups(wish->user->group_count, wish->user->groups) < 0)
        return last_error();
    int r = file_identity_set(wish->user->uid, wish->user->gid);
    for (size_t i = 0; r == 0 && i < wish->hide->count; i++)
        r = view_target_add(&self->targets, wish->hide->items[i], STAGE, why);
    int restored = file_identity_set(0, 0);
    return r < 0 ? r : restored;
}

static int name_add(strings *names, const char *path) {
    return strings_contain(names, path) ? 0 : strings_add(names, path);
}

// The target, and each place where a bind mount shows it again.
static int places_add(const mount_table *table, const char *target, strings *places) {
    struct statx real, seen;
    if (statx(AT_FDCWD, target, AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &real) < 0)
        return last_error();
    auto_strings strings aliases = {0};
    int r = name_add(places, target);
    if (r < 0 || (r = mount_table_aliases(table, real.stx_mnt_id, target, &aliases)) < 0)
        return r;
    strings_foreach(alias, &aliases) {
        // Another mount may lie over it.
        if (statx(AT_FDCWD, alias, AT_SYMLINK_NOFOLLOW, 0, &seen) < 0)
            r = errno == ENOENT || errno == ENOTDIR ? 0 : last_error();
        else if (seen.stx_dev_major == real.stx_dev_major &&
                 seen.stx_dev_minor == real.stx_dev_minor)
            r = name_add(places, alias);
        if (r < 0)
            break;
    }
    return r;
}

static int way_make(const char *home, char *directory, const account *user) {
    for (char *end = directory + strlen(home); *end;) {
        end = strchrnul(end + 1, '/');
        char next = *end;
        *end = '\0';
        bool made = mkdir(directory, 0700) == 0 && chown(directory, user->uid, user->gid) == 0;
        *end = next;
        if (!made)
            return last_error();
    }
    return 0;
}

static int home_replace(view *self, const view_wish *wish) {
    auto_free char *home = realpath(wish->user->home, NULL);
    auto_free char *start = home ? realpath(wish->directory, NULL) : NULL;
    if (!start)
        return last_error();
    auto_free char *options =
        text_format("mode=700,uid=%u,gid=%u", wish->user->uid, wish->user->gid);
    if (!options)
        return -ENOMEM;
    auto_close int kept = open(start, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat made;
    if (kept < 0 || mount("home", home, "tmpfs", INERT, options) < 0 || stat(home, &made) < 0)
        return last_error();
    self->home = made.st_dev;
    const char *below = path_below(start, home);
    if (!below || !below[0])
        return 0;
    int r = way_make(home, start, wish->user);
    if (r == 0 && mount(fd_path_of(kept).text, start, NULL, MS_BIND | MS_REC, NULL) < 0)
        return last_error();
    return r;
}

// Every procfs shows the processes outside. The latest goes first, as it may lie on another.
static int processes_hide(const mount_table *table) {
    for (size_t i = table->count; i-- > 0;) {
        const mount_entry *each = &table->entries[i];
        if (text_equal(each->type, "proc") && umount2(each->point, MNT_DETACH) < 0 &&
            errno != EINVAL && errno != ENOENT) // out of reach, under another mount
            return last_error();
    }
    return 0;
}

static int stage_make(view *self) {
    struct stat made;
    if (mount("hidden", STAGE, "tmpfs", INERT, NULL) < 0 || mkdir(STAGE "/directory", 0755) < 0 ||
        mknod(STAGE "/file", S_IFREG | 0644, 0) < 0 || stat(STAGE, &made) < 0 ||
        mount(NULL, STAGE, NULL, MS_REMOUNT | MS_RDONLY | INERT, NULL) < 0)
        return last_error();
    self->cover = made.st_dev;
    return 0;
}

static int place_cover(const view *self, const char *place) {
    struct stat info;
    if (lstat(place, &info) < 0)
        return errno == ENOENT ? 0 : last_error(); // gone with a parent
    if (info.st_dev == self->home)
        return 0;
    const char *cover = S_ISDIR(info.st_mode) ? STAGE "/directory" : STAGE "/file";
    return mount(cover, place, NULL, MS_BIND, NULL) < 0 ? last_error() : 0;
}

static int covers_mount(view *self, const mount_table *table, const strings *places) {
    int r = processes_hide(table);
    if (r < 0 || (r = stage_make(self)) < 0)
        return r;
    for (size_t i = 0; r == 0 && i < places->count; i++)
        r = place_cover(self, places->items[i]);
    if (r == 0 && (umount2(STAGE, MNT_DETACH) < 0 ||
                   mount("proc", "/proc", "proc", INERT | MS_NOEXEC, NULL) < 0))
        return last_error();
    return r;
}

static int view_make(view *self, const view_wish *wish, failure *why) {
    auto_mount_table mount_table table = {0};
    auto_strings strings places = {0};
    // Before the pid namespace has a procfs of its own, the old one still knows "self".
    int r = namespaces_enter();
    if (r < 0 || (r = targets_find(self, wish, why)) < 0 || (r = mount_table_read(&table)) < 0)
        return r;
    for (size_t i = 0; r == 0 && i < self->targets.count; i++) {
        if ((r = places_add(&table, self->targets.items[i], &places)) == 0)
            r = name_add(&self->names, wish->hide->items[i]);
    }
    for (size_t i = 0; r == 0 && i < places.count; i++)
        r = name_add(&self->names, places.items[i]);
    if (r < 0 || (r = view_watch_names(self)) < 0 ||
        (wish->fresh_home && (r = home_replace(self, wish)) < 0) ||
        (r = covers_mount(self, &table, &places)) < 0 || (r = view_watch_covers(self)) < 0)
        return r;
    return view_check(self)
               ? failure_set(why, -ESTALE, "cannot hide %s: it changed meanwhile", self->lost)
               : 0;
}

int view_enter(const view_wish *wish, view **out, failure *why) {
    view *self = malloc(sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    *self = (view){.moves = -1, .mounts = -1, .gate = -1};
    why->text[0] = '\0';
    mode_t former = umask(022);
    int r = view_make(self, wish, why);
    umask(former);
    if (r == 0) {
        *out = self;
        return 0;
    }
    view_free(self);
    if (!why->text[0])
        failure_describe(why, "cannot make the view: %s%s", strerror(-r),
                         r == -EMFILE ? "; raise fs.inotify.max_user_instances and "
                                        "fs.fanotify.max_user_groups to have more views at once"
                                      : "");
    return r;
}

const strings *view_targets(const view *self) {
    return &self->targets;
}

void view_end(view *self) {
    (void)self;
    if (getpid() == 1) // so that "all" is the view's processes and no others
        kill(-1, SIGKILL);
}

void view_free(view *self) {
    if (!self)
        return;
    fd_release(&self->gate);
    fd_release(&self->moves);
    fd_release(&self->mounts);
    strings_clear(&self->targets);
    strings_clear(&self->names);
    free(self->covered);
    free(self->watches);
    free(self);
}
