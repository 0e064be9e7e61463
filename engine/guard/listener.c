// From the kernel's events to the closers' queues.

#include <poll.h>

#include "engine/base/cleanup.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/guard/units.h"
#include "engine/guard/watches.h"
#include "engine/pass/zone.h"
#include "engine/platform/watch.h"

// A file that is born closed stays so for longer than this, whatever is written to it.
#define INFANCY (QUIET / 2)

typedef struct {
    guard *guard;
    int64_t now;
    bool review;
} hearing;

static void queue_add(guard *self, queue_id id, const char *directory, const char *name) {
    strings *queue = &self->queues[id];
    auto_free char *path = path_join(directory, name);
    if (path && queue->count > 0 && text_equal(queue->items[queue->count - 1], path))
        return;
    if (queue->count >= QUEUE_MAX || strings_adopt(queue, pointer_take(&path)) < 0)
        guard_ask_full_pass(self);
}

// Whether `path` is a root or share, lies above one, or (with `or_inside`) in one.
static bool touches_top(const policy *rules, const char *path, bool or_inside) {
    const strings *lists[] = {&rules->roots, &rules->declared_roots, &rules->share};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        strings_foreach(top, lists[i]) {
            if (path_below(top, path) || (or_inside && path_below(path, top)))
                return true;
        }
    }
    return false;
}

static void way_event(guard *self, const watch *on, const watch_event *event) {
    auto_free char *path = path_join(on->path, event->name);
    if (!path || touches_top(self->rules, path, false))
        guard_ask_full_pass(self);
    else if (event->kind != EVENT_LEFT)
        queue_add(self, QUEUE_ARRIVALS, on->path, event->name);
}

static mark_key name_key(const guard *self, const watch_event *event) {
    return marks_key(self->memory->verdicts, event->name, strlen(event->name)) +
           (mark_key)event->watch;
}

static void tree_stir(const hearing *heard, watch *on, const watch_event *event, mark_key key) {
    guard *self = heard->guard;
    if (name_is(event->name, ".git") || name_is(event->name, ".jj"))
        self->unit_epoch++;
    if (!on->unit || on->unit_epoch != self->unit_epoch) {
        on->unit = units_get(self, on->path);
        on->unit_epoch = self->unit_epoch;
    }
    if (on->unit)
        unit_stir(on->unit, on->store ? 0 : key, heard->now);
}

static void tree_event(const hearing *heard, watch *on, const watch_event *event) {
    guard *self = heard->guard;
    mark_key key = name_key(self, event);
    if (event->kind <= EVENT_LEFT)
        tree_stir(heard, on, event, key);
    // All in a held directory is looked at before it is opened. But new ones in it need watches,
    // and a link with a secret's name must be followed before what it leads to is opened.
    if (event->kind == EVENT_LEFT || (on->held && !event->is_directory &&
                                      !zone_name_is_secret(self->rules, on->path, 0, event->name)))
        return;
    size_t slot = key % COUNT_OF(self->newborns);
    if (event->kind == EVENT_WRITTEN) {
        if (self->newborns[slot].key != key || heard->now - self->newborns[slot].at > INFANCY)
            queue_add(self, QUEUE_WRITES, on->path, event->name);
        return;
    }
    self->newborns[slot].key = event->kind == EVENT_CREATED && !on->store ? key : 0;
    self->newborns[slot].at = heard->now;
    queue_add(self, event->kind == EVENT_ATTRIBUTES ? QUEUE_ATTRIBUTES : QUEUE_ARRIVALS, on->path,
              event->name);
}

static void event_hear(void *context, const watch_event *event) {
    hearing *heard = context;
    guard *self = heard->guard;
    watch *on = watches_find(self, event->watch);
    heard->review |= event->kind != EVENT_CREATED && event->kind != EVENT_WRITTEN;
    if (event->kind == EVENT_OVERFLOW)
        guard_ask_full_pass(self);
    else if (on && event->kind == EVENT_UNWATCHED)
        watches_forget(self, on);
    else if (on && event->name[0] && on->way) // with no name, the directory above hears it too
        way_event(self, on, event);
    else if (on && event->name[0])
        tree_event(heard, on, event);
}

static void closers_wake(guard *self) {
    for (closer *each = self->closers; each < self->closers + CLOSER_COUNT; each++) {
        if (self->queues[each->first].count > 0 || self->queues[each->last].count > 0)
            pthread_cond_signal(&each->work);
    }
}

static int events_drain(guard *self) {
    hearing heard = {.guard = self};
    pthread_mutex_lock(&self->lock);
    uint64_t asked = self->listens_asked;
    // A writer that never pauses must not keep us here: this many reads empty a full queue.
    int r = 1;
    for (int reads = 0; r > 0 && reads < 128; reads++) {
        heard.now = clock_now(CLOCK_MONOTONIC);
        r = watcher_read(self->watcher, event_hear, &heard);
        closers_wake(self);
        pthread_mutex_unlock(&self->lock);
        pthread_mutex_lock(&self->lock);
    }
    if (self->listens_done != asked) {
        self->listens_done = asked;
        pthread_cond_broadcast(&self->progress);
    }
    pthread_mutex_unlock(&self->lock);
    if (heard.review)
        intrusions_review(self->intrusions);
    return r < 0 ? r : 0;
}

// Changes when something is mounted or unmounted above or in a root.
static mark_key mounts_digest(guard *self) {
    auto_strings strings mounts = {0};
    mark_key digest = (mark_key)mounts_list(&mounts);
    auto_policy policy *rules = guard_policy(self);
    strings_foreach(mount, &mounts) {
        if (touches_top(rules, mount, true))
            digest += marks_key(self->memory->verdicts, mount, strlen(mount));
    }
    return digest;
}

static void mounts_compare(guard *self, mark_key *known) {
    mark_key digest = mounts_digest(self);
    pthread_mutex_lock(&self->lock);
    if (digest != *known)
        guard_ask_full_pass(self);
    pthread_mutex_unlock(&self->lock);
    *known = digest;
}

static int listen_until_stopped(guard *self) {
    auto_close int mounts = mounts_watch();
    mark_key known = mounts_digest(self);
    int r = mounts < 0 && mounts != -ENOTSUP ? mounts : 0;
    for (int64_t last = 0; r == 0 && !self->stopping;) {
        struct pollfd ready[] = {
            {self->watcher, POLLIN, 0}, {self->wake_read, POLLIN, 0}, {mounts, POLLPRI, 0}};
        char pokes[64];
        if ((poll(ready, COUNT_OF(ready), -1) < 0 ||
             (ready[1].revents && read(self->wake_read, pokes, sizeof pokes) < 0)) &&
            errno != EINTR)
            return last_error();
        if (ready[2].revents)
            mounts_compare(self, &known);
        r = events_drain(self);
        // Waking us for each event of a burst would slow its writer down.
        int64_t now = clock_now(CLOCK_MONOTONIC);
        if (now - last < 2 * MILLISECOND)
            clock_pause(MILLISECOND / 2);
        last = now;
    }
    return r;
}

void *listener_run(void *argument) {
    guard *self = argument;
    int r = listen_until_stopped(self);
    if (r < 0) {
        log_line("the guard can no longer hear of changes: %s", strerror(-r));
        pthread_mutex_lock(&self->lock);
        self->watcher_error = r;
        pthread_cond_broadcast(&self->progress);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}
