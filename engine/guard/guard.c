#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/guard/rounds.h"
#include "engine/guard/units.h"
#include "engine/guard/watches.h"
#include "engine/platform/process.h"
#include "engine/platform/watch.h"

guard *guard_new(pass_memory *memory, event_log *log, intrusions *standing, bool automatic) {
    guard *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (guard){
        .memory = memory,
        .log = log,
        .intrusions = standing,
        .automatic = automatic,
        .full_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .watcher = -1,
        .wake_read = -1,
        .wake_write = -1,
        .closers = {{self, QUEUE_ARRIVALS, .last = QUEUE_ATTRIBUTES},
                    {self, QUEUE_WRITES, .last = QUEUE_WRITES}},
    };
    condition_init(&self->tender_work);
    condition_init(&self->progress);
    for (size_t i = 0; i < CLOSER_COUNT; i++)
        condition_init(&self->closers[i].work);
    return self;
}

void guard_free(guard *self) {
    if (!self)
        return;
    guard_stop(self);
    policy_release(&self->rules);
    strings_clear(&self->missing_roots);
    free(self);
}

void guard_ask_full_pass(guard *self) {
    self->full_due = true;
    pthread_cond_signal(&self->tender_work);
}

void guard_poke_listener(guard *self) {
    self->listens_asked++;
    // A full pipe wakes it just as well.
    if (self->wake_write >= 0 && write(self->wake_write, "", 1) < 0 && errno != EAGAIN)
        self->watcher_error = last_error();
}

// With no watcher the full passes still run, and report each directory as unwatched.
static int threads_start(guard *self) {
    int r = process_pipe(&self->wake_read, &self->wake_write);
    if (r < 0 || fcntl(self->wake_write, F_SETFL, O_NONBLOCK) < 0)
        return r < 0 ? r : last_error();
    self->watcher = watcher_open();
    self->watcher_error =
        self->watcher < 0 ? self->watcher : thread_start(&self->listener, listener_run, self);
    for (size_t i = 0; r == 0 && i < CLOSER_COUNT; i++)
        r = thread_start(&self->closers[i].thread, closer_run, &self->closers[i]);
    return r < 0 ? r : thread_start(&self->tender, tender_run, self);
}

int guard_start(guard *self, policy *rules, failure *why) {
    pthread_mutex_lock(&self->lock);
    policy_release(&self->rules);
    self->rules = policy_retain(rules);
    int r = 0;
    if (self->automatic && !self->running) {
        self->running = true;
        self->full_ended = 0;
        r = threads_start(self);
    }
    self->full_at = self->full_rest_until = 0;
    guard_ask_full_pass(self);
    pthread_mutex_unlock(&self->lock);
    if (r == 0)
        return 0;
    guard_stop(self);
    return failure_set(why, r, "cannot start the guard: %s", strerror(-r));
}

void guard_stop(guard *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    guard_poke_listener(self);
    pthread_cond_signal(&self->tender_work);
    for (size_t i = 0; i < CLOSER_COUNT; i++)
        pthread_cond_signal(&self->closers[i].work);
    pthread_mutex_unlock(&self->lock);

    thread_join(&self->listener);
    thread_join(&self->tender);
    for (size_t i = 0; i < CLOSER_COUNT; i++)
        thread_join(&self->closers[i].thread);

    pthread_mutex_lock(&self->lock);
    self->running = false;
    self->stopping = false;
    int watcher = fd_take(&self->watcher);
    fd_release(&self->wake_read);
    fd_release(&self->wake_write);
    watches_clear(self);
    units_prune(self, true);
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        strings_clear(&self->queues[i]);
    self->unwatched = 0;
    pthread_cond_broadcast(&self->progress);
    pthread_mutex_unlock(&self->lock);
    fd_release(&watcher); // slow, so not under the lock
}

void guard_interrupt(guard *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->progress);
    pthread_mutex_unlock(&self->lock);
}

bool guard_follows(guard *self, const policy *rules) {
    pthread_mutex_lock(&self->lock);
    // A root that is a symlink can lead elsewhere under the same words.
    bool follows = self->running && !self->watcher_error &&
                   text_equal(self->rules->digest, rules->digest) &&
                   strings_equal(&self->rules->roots, &rules->roots) &&
                   strings_equal(&self->rules->share, &rules->share);
    pthread_mutex_unlock(&self->lock);
    return follows;
}

policy *guard_policy(guard *self) {
    pthread_mutex_lock(&self->lock);
    policy *rules = self->rules ? policy_retain(self->rules) : NULL;
    pthread_mutex_unlock(&self->lock);
    return rules;
}

int guard_run(guard *self, const pass_request *request, failure *why) {
    if (journal_state(self->memory->journal).applied)
        return round_over_host(self, request, ROUND_ON_ORDER, why);
    rows_addf(request->out, STEP_GUARD, ROW_ERROR, request->policy->path, "isolation apply",
              "the boundary is not applied, so there is nothing to guard");
    return 0;
}

json_t *guard_health(guard *self) {
    pthread_mutex_lock(&self->lock);
    const char *state = !self->running                                 ? "off"
                        : self->watcher_error                          ? "failed"
                        : self->full_ended == 0                        ? "starting"
                        : self->unwatched || self->missing_roots.count ? "degraded"
                                                                       : "live";
    size_t watches = HASH_COUNT(self->watches), unwatched = self->unwatched,
           waiting = self->waiting;
    time_t last_pass = self->last_pass;
    pthread_mutex_unlock(&self->lock);
    return json_pack("{ss sI sI sI sI sI ss?}", "state", state, "watches", (json_int_t)watches,
                     "unwatched", (json_int_t)unwatched, "pending", (json_int_t)waiting,
                     "exposures", (json_int_t)self->exposures, "intrusions",
                     (json_int_t)intrusions_count(self->intrusions), "last_pass",
                     last_pass ? clock_text(last_pass).text : NULL);
}
