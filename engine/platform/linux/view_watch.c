// A cover sits on a directory entry, so it goes when that is deleted from outside, and moves when
// it or a parent is renamed. Hearing of that would come too late. So each open on the mounts where
// the files could come back waits, after its path was resolved, until the covers have been checked.
// The marks are on this namespace's own mounts and cost other processes nothing.

#include <fcntl.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/linux/view_state.h"

enum {
    OPENS_MAX = 64
};

// Calls `visit` for each path from the top down to `name`.
static int parts_visit(view *self, const char *name, int (*visit)(view *, const char *)) {
    auto_free char *part = strdup(name);
    int r = part ? 0 : -ENOMEM, highest = 0;
    for (char *end = part; r >= 0 && *end;) {
        end = strchrnul(end + 1, '/');
        char next = *end;
        *end = '\0';
        if ((r = visit(self, part)) > highest)
            highest = r;
        *end = next;
    }
    return r < 0 ? r : highest;
}

static int part_watch(view *self, const char *part) {
    int watch =
        inotify_add_watch(self->moves, part, IN_MOVE_SELF | IN_DELETE_SELF | IN_DONT_FOLLOW);
    return watch < 0 ? last_error() : watch;
}

int view_watch_names(view *self) {
    size_t count = self->names.count;
    if (count == 0)
        return 0;
    if (!(self->watches = calloc(count, sizeof(int))) ||
        !(self->covered = calloc(count, sizeof(bool))))
        return -ENOMEM;
    if ((self->moves = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) < 0)
        return last_error();
    for (size_t i = 0; i < count; i++) {
        if ((self->watches[i] = parts_visit(self, self->names.items[i], part_watch)) < 0)
            return self->watches[i];
    }
    return 0;
}

static int gate_mark(const view *self, const char *directory) {
    return fanotify_mark(self->gate, FAN_MARK_ADD | FAN_MARK_MOUNT, FAN_OPEN_PERM | FAN_ONDIR,
                         AT_FDCWD, directory) < 0
               ? last_error()
               : 0;
}

// What replaces a link, or the last part of a name, is on the mount of the directory above it.
// What replaces another part is too, since a mount point cannot be replaced.
static int part_gate(view *self, const char *part) {
    struct stat info;
    if (lstat(part, &info) < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : last_error();
    if (!S_ISLNK(info.st_mode) && info.st_dev != self->cover)
        return 0;
    auto_free char *parent = path_parent(part);
    return parent ? gate_mark(self, parent) : -ENOMEM;
}

int view_watch_covers(view *self) {
    if (self->names.count == 0)
        return 0;
    if ((self->mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC)) < 0 ||
        (self->gate =
             fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_NONBLOCK | FAN_UNLIMITED_QUEUE,
                           O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
        return last_error();
    int r = 0;
    for (size_t i = 0; r == 0 && i < self->names.count; i++) {
        struct stat info;
        self->covered[i] = stat(self->names.items[i], &info) == 0 && info.st_dev == self->cover;
        r = parts_visit(self, self->names.items[i], part_gate);
    }
    return r;
}

void view_poll(const view *self, struct pollfd fds[VIEW_FDS]) {
    fds[0] = (struct pollfd){self->gate, POLLIN, 0};
    fds[1] = (struct pollfd){self->moves, POLLIN, 0};
    fds[2] = (struct pollfd){self->mounts, POLLPRI, 0};
}

static bool name_holds(const view *self, size_t i) {
    struct stat info;
    if (stat(self->names.items[i], &info) < 0)
        return !self->covered[i] && (errno == ENOENT || errno == ENOTDIR);
    return info.st_dev == self->cover || (!self->covered[i] && info.st_dev == self->home);
}

// An event counts even if all is back in place, since other files may have stood there meanwhile.
static const char *loss_find(const view *self) {
    for (size_t i = 0; i < self->names.count; i++) {
        if (!name_holds(self, i))
            return self->names.items[i];
    }
    struct inotify_event event = {0};
    if (read(self->moves, &event, sizeof event) < 0 && errno == EAGAIN)
        return NULL;
    size_t i = 0;
    while (i + 1 < self->names.count && self->watches[i] < event.wd)
        i++;
    return self->names.items[i];
}

// The kernel opens the file for us, and on a FIFO that would pass for its reader. So we let go of
// it before anyone is answered, and ask not to hear of it again.
static void file_let_go(const view *self, int fd) {
    struct stat info;
    if (fstat(fd, &info) == 0 && S_ISFIFO(info.st_mode))
        (void)fanotify_mark(self->gate,
                            FAN_MARK_ADD | FAN_MARK_IGNORED_MASK | FAN_MARK_IGNORED_SURV_MODIFY,
                            FAN_OPEN_PERM, fd, NULL);
    close(fd);
}

// A read that fails has refused the open that it was for.
static size_t opens_take(const view *self, int opens[OPENS_MAX]) {
    size_t count = 0;
    struct fanotify_event_metadata event;
    while (count < OPENS_MAX && read(self->gate, &event, sizeof event) == sizeof event)
        file_let_go(self, opens[count++] = event.fd);
    return count;
}

const char *view_check(view *self) {
    if (self->names.count == 0)
        return NULL;
    int opens[OPENS_MAX];
    size_t count = opens_take(self, opens);
    if (!self->lost && (self->lost = loss_find(self)))
        view_end(self);
    for (size_t i = 0; i < count; i++) {
        struct fanotify_response answer = {opens[i], self->lost ? FAN_DENY : FAN_ALLOW};
        // It is unknown if its process was killed meanwhile.
        if (write(self->gate, &answer, sizeof answer) < 0 && errno != ENOENT && !self->lost) {
            self->lost = self->names.items[0];
            view_end(self);
        }
    }
    return self->lost;
}
