// The threads that act: the closers close at once, and the tender opens later.

#include "engine/base/cleanup.h"
#include "engine/guard/rounds.h"
#include "engine/guard/units.h"

// Rereading what is written, and full passes that events ask for, rest this many times as long as
// they worked. So no busy program can keep the guard busy too.
enum {
    WRITES_REST = 9,
    FULL_PASS_REST = 2
};
#define WRITES_REST_MAX (250 * MILLISECOND)

static bool closer_has_work(const closer *self) {
    const strings *queues = self->guard->queues;
    return self->asked > self->done || queues[self->first].count > 0 ||
           queues[self->last].count > 0;
}

// With the lock held, which it drops meanwhile.
static void closer_round(closer *self) {
    static const round_cause causes[QUEUE_COUNT] = {[QUEUE_ARRIVALS] = CAUSE_NAME,
                                                    [QUEUE_ATTRIBUTES] = CAUSE_ATTRIBUTES,
                                                    [QUEUE_WRITES] = CAUSE_WRITE};
    guard *shared = self->guard;
    uint64_t asked = self->asked;
    for (queue_id id = self->first; id <= self->last; id++) {
        auto_strings strings paths = shared->queues[id];
        shared->queues[id] = (strings){0};
        if (paths.count == 0)
            continue;
        pthread_mutex_unlock(&shared->lock);
        round_over_paths(shared, &paths, ROUND_CLOSING, causes[id]);
        pthread_mutex_lock(&shared->lock);
    }
    if (self->done != asked) {
        self->done = asked;
        pthread_cond_broadcast(&shared->progress);
    }
}

void *closer_run(void *argument) {
    closer *self = argument;
    guard *shared = self->guard;
    pthread_mutex_lock(&shared->lock);
    for (int64_t rest_until = 0; !shared->stopping;) {
        int64_t start = clock_now(CLOCK_MONOTONIC);
        if (!closer_has_work(self) || (start < rest_until && self->asked == self->done)) {
            condition_wait(&self->work, &shared->lock, closer_has_work(self) ? rest_until : NEVER);
            continue;
        }
        closer_round(self);
        int64_t end = clock_now(CLOCK_MONOTONIC), rest = (end - start) * WRITES_REST;
        if (self->first == QUEUE_WRITES)
            rest_until = end + (rest < WRITES_REST_MAX ? rest : WRITES_REST_MAX);
    }
    pthread_mutex_unlock(&shared->lock);
    return NULL;
}

static void full_pass_run(guard *self) {
    auto_policy policy *rules = policy_retain(self->rules);
    int64_t start = clock_now(CLOCK_MONOTONIC);
    self->full_asked = self->full_due;
    self->full_due = false;
    self->full_running = true;
    pthread_mutex_unlock(&self->lock);

    rows *seen = rows_new(false);
    failure why;
    pass_request request = {.policy = rules, .out = seen, .stop = &self->stopping};
    int r = seen ? round_over_host(self, &request, ROUND_QUIET, &why) : -ENOMEM;
    round_conclude(self, rules, seen, r, &why);
    rows_free(seen);

    pthread_mutex_lock(&self->lock);
    int64_t end = clock_now(CLOCK_MONOTONIC);
    const json_t *interval = json_object_get(json_object_get(rules->merged, "guard"), "interval");
    self->full_at = end + json_integer_value(interval) * SECOND;
    if (r == 0)
        self->full_rest_until = end + (end - start) * FULL_PASS_REST;
    self->full_running = false;
    self->full_ended++;
}

// With the lock held, which it drops meanwhile. This only saves a pass that would change nothing.
static bool unit_is_busy(guard *self, const unit *due, int64_t now) {
    if (due->stirred && now - due->stirred > GIT_PATIENCE)
        return false;
    auto_policy policy *rules = policy_retain(self->rules);
    pthread_mutex_unlock(&self->lock);
    bool busy = unit_in_use(rules, due->path);
    pthread_mutex_lock(&self->lock);
    return busy;
}

static void unit_open(guard *self, unit *due, int64_t now) {
    if (unit_is_busy(self, due, now)) {
        due->waiting_since = now;
        return;
    }
    round_manner manner = unit_overdue(due, now) ? ROUND_OVERDUE : ROUND_QUIET;
    auto_strings strings paths = due->waiting;
    due->waiting = (strings){0};
    self->waiting -= paths.count;
    self->opening = due;
    pthread_mutex_unlock(&self->lock);
    round_over_paths(self, &paths, manner, CAUSE_NAME);
    pthread_mutex_lock(&self->lock);
    self->opening = NULL;
}

static unit *unit_next(const guard *self) {
    unit *first = self->units, *each, *next;
    HASH_ITER(hh, self->units, each, next) {
        first = unit_due(each) < unit_due(first) ? each : first;
    }
    return first;
}

void *tender_run(void *argument) {
    guard *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        unit *next = unit_next(self);
        int64_t now = clock_now(CLOCK_MONOTONIC), unit_at = next ? unit_due(next) : NEVER;
        int64_t full_at = self->full_due && self->full_rest_until < self->full_at
                              ? self->full_rest_until
                              : self->full_at;
        if (full_at <= now && full_at <= unit_at) {
            full_pass_run(self);
        } else if (unit_at <= now) {
            unit_open(self, next, now);
        } else {
            condition_wait(&self->tender_work, &self->lock, full_at < unit_at ? full_at : unit_at);
            continue;
        }
        pthread_cond_broadcast(&self->progress);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}
