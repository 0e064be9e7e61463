// Hearing of what cannot wait for the guard's next full pass. An event only says which parts to
// tend; the thread sleeps while there is none.

#include <fcntl.h>
#include <poll.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"
#include "engine/platform/watch.h"
#include "engine/shared/store.h"

// Lets the events of one command gather, so that it has the processor to itself meanwhile.
#define BREATH (10 * MILLISECOND)
#define OPERATIONS_DELAY (300 * MILLISECOND)
#define RETRY_FIRST (20 * MILLISECOND)
#define RETRY_LAST (30 * SECOND)

enum {
    REWATCH = PARTS_ALL + 1,
    NO_PLACE = PLACE_COUNT, // the top of a git-dir or of .jj/repo
};

typedef struct {
    int number;
    size_t place;
    char *path;
} watch;

struct watcher {
    shared_stores *all;
    thread thread;
    int fd, wake_read, wake_write;
    atomic_uint poked;
    atomic_bool stopping;

    // The thread's own.
    watch *watches; // sorted
    size_t count, capacity;
    uid_t agent;
    unsigned due, later;
    int64_t later_at, retry;
};

static int watch_compare(const void *left, const void *right) {
    return ((const watch *)left)->number - ((const watch *)right)->number;
}

static watch *watch_find(watch *watches, size_t count, int number) {
    return count ? bsearch(&(watch){.number = number}, watches, count, sizeof(watch), watch_compare)
                 : NULL;
}

static int watch_add(watcher *self, int fd, const char *top, const char *name, size_t index) {
    int number = fd < 0 ? fd : watcher_add(self->fd, fd, false);
    auto_free char *path = path_join(top, name);
    if (number < 0)
        return number == -ENOENT ? 0 : number;
    if (!path || array_reserve(&self->watches, &self->capacity, self->count + 1, sizeof(watch)) < 0)
        return -ENOMEM;
    self->watches[self->count++] = (watch){number, index, pointer_take(&path)};
    return 0;
}

static int store_watch(watcher *self, const store *subject) {
    self->agent = subject->held.ids.agent;
    int r = watch_add(self, subject->held.git, subject->origin.git_dir, "", NO_PLACE);
    if (r == 0)
        r = watch_add(self, subject->held.jj, subject->path, "", NO_PLACE);
    for (size_t i = 0; r == 0 && i < PLACE_COUNT; i++) {
        place where = place_at(i);
        auto_close int fd = surface_place_open(&subject->held, &where);
        r = watch_add(self, fd, store_top(subject, &where), where.name, i);
    }
    return r;
}

static void parts_postpone(watcher *self, unsigned parts, int64_t delay) {
    int64_t at = clock_now(CLOCK_MONOTONIC) + delay;
    self->later_at = self->later && self->later_at < at ? self->later_at : at;
    self->later |= parts;
}

static void watches_renew(watcher *self) {
    auto_free watch *former = pointer_take(&self->watches);
    size_t former_count = self->count;
    self->count = self->capacity = 0;
    pthread_mutex_lock(&self->all->lock);
    for (const store *each = self->all->stores; each && !self->stopping; each = each->next) {
        int r = each->present ? store_watch(self, each) : 0;
        if (r < 0)
            log_line("guard: cannot watch all of %s: %s; fix: %s", each->path, strerror(-r),
                     watcher_remedy(r) ? watcher_remedy(r) : APPLY);
    }
    pthread_mutex_unlock(&self->all->lock);
    if (self->count)
        qsort(self->watches, self->count, sizeof(watch), watch_compare);
    // What happened in a directory before it was watched went unheard.
    for (size_t i = 0; i < self->count; i++) {
        if (!watch_find(former, former_count, self->watches[i].number))
            parts_postpone(self, PARTS_ALL, OPERATIONS_DELAY);
    }
    for (size_t i = 0; i < former_count; i++) {
        if (!watch_find(self->watches, self->count, former[i].number))
            watcher_remove(self->fd, former[i].number);
        free(former[i].path);
    }
}

static void arrival_hear(watcher *self, const watch *heard, const char *name) {
    auto_free char *path = path_join(heard->path, name);
    inode info;
    if (!path || inode_stat(AT_FDCWD, path, &info) < 0)
        return;
    bool agents = info.uid == self->agent;
    const sweep at = {.where = place_at(heard->place), .index = heard->place};
    if (S_ISDIR(info.mode) ? agents : !S_ISREG(info.mode) || (agents && !sweep_expects(&at, name)))
        self->due |= PART_FILES;
    else if (agents && heard->place == PLACE_OPERATIONS)
        parts_postpone(self, PART_OPERATIONS, OPERATIONS_DELAY);
}

static void event_hear(void *context, const watch_event *event) {
    watcher *self = context;
    const watch *heard = watch_find(self->watches, self->count, event->watch);
    bool arrived = event->kind == EVENT_CREATED || event->kind == EVENT_ARRIVED;
    if (event->kind == EVENT_OVERFLOW)
        self->due |= PARTS_ALL | REWATCH;
    if (!heard)
        return;
    if (heard->place == NO_PLACE) {
        if (arrived && TEXT_IS_ONE_OF(event->name, "packed-refs", "config"))
            self->due |= PART_REFS;
        else if (arrived && text_equal(event->name, "config-id"))
            self->due |= PART_CONFIG;
        return;
    }
    if (event->kind == EVENT_UNWATCHED || (event->is_directory && event->kind != EVENT_ATTRIBUTES))
        self->due |= PART_PLACES | REWATCH;
    if (arrived)
        arrival_hear(self, heard, event->name);
}

static void events_await(watcher *self) {
    int64_t left = self->later_at - clock_now(CLOCK_MONOTONIC);
    struct pollfd ready[] = {{self->fd, POLLIN, 0}, {self->wake_read, POLLIN, 0}};
    char drained[64];
    if (poll(ready, COUNT_OF(ready),
             !self->later ? -1
             : left < 0   ? 0
                          : (int)(left / MILLISECOND) + 1) < 0 ||
        (ready[1].revents && read(self->wake_read, drained, sizeof drained) < 0) ||
        (ready[0].revents && watcher_read(self->fd, event_hear, self) < 0))
        parts_postpone(self, PARTS_ALL | REWATCH, SECOND);
    self->due |= atomic_exchange(&self->poked, 0);
    if (self->later && clock_now(CLOCK_MONOTONIC) >= self->later_at) {
        self->due |= self->later;
        self->later = 0;
    }
}

static void *watcher_run(void *argument) {
    watcher *self = argument;
    for (events_await(self); !self->stopping; events_await(self)) {
        unsigned parts = self->due, left = 0;
        self->due = 0;
        if (parts & PARTS_ALL)
            left = stores_tend_promptly(self->all, parts & PARTS_ALL);
        if (parts & REWATCH)
            watches_renew(self);
        // What keeps failing is left to the guard's full passes.
        bool again = left && self->retry < RETRY_LAST;
        if (again)
            parts_postpone(self, left, self->retry);
        self->retry = again ? self->retry * 2 : RETRY_FIRST;
        clock_pause(BREATH);
    }
    watches_renew(self);
    return NULL;
}

void watcher_free(watcher *self) {
    if (!self)
        return;
    fd_release(&self->fd);
    fd_release(&self->wake_read);
    fd_release(&self->wake_write);
    free(self->watches);
    free(self);
}

int watcher_start(shared_stores *all) {
    if (all->watcher)
        return 0;
    watcher *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (watcher){all, .fd = watcher_open(), .wake_read = -1, .wake_write = -1,
                      .retry = RETRY_FIRST};
    int r = self->fd < 0 ? self->fd : process_pipe(&self->wake_read, &self->wake_write);
    if (r == 0 && fcntl(self->wake_write, F_SETFL, O_NONBLOCK) < 0)
        r = last_error();
    if (r < 0 || (r = thread_start(&self->thread, watcher_run, self)) < 0)
        watcher_free(self);
    else
        all->watcher = self;
    return r;
}

void watcher_poke(shared_stores *all, unsigned parts) {
    watcher *self = all->watcher;
    if (!self)
        return;
    self->poked |= parts | REWATCH;
    // A full pipe wakes it just as well.
    if (write(self->wake_write, "", 1) < 0 && errno != EAGAIN)
        log_line("guard: cannot wake the watcher of the shared stores: %s", strerror(errno));
}

void watcher_stop(shared_stores *all) {
    watcher *self = all->watcher;
    if (!self)
        return;
    self->stopping = true;
    watcher_poke(all, 0);
    thread_join(&self->thread);
}
