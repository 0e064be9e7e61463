// Waiting for the guard, and checking on it.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/guard/watches.h"
#include "engine/platform/watch.h"

// Longer than any closer takes that is not stuck.
#define ANSWER_TIME (60 * SECOND)

// Ordinary directories get this many rows, so that they cannot crowd out a store's.
enum {
    PLAIN_ROWS_MAX = 20
};

// These wait with the lock held, and give false if the guard stops or time runs out first.
static bool progress_await(guard *self, int64_t deadline) {
    return self->running && !self->watcher_error && !self->memory->cancelled &&
           condition_wait(&self->progress, &self->lock, deadline);
}

// Until the closers have looked at every event that the kernel has now.
static bool events_await(guard *self, int64_t deadline) {
    guard_poke_listener(self);
    for (uint64_t ticket = self->listens_asked; self->listens_done < ticket;) {
        if (!progress_await(self, deadline))
            return false;
    }
    for (closer *each = self->closers; each < self->closers + CLOSER_COUNT; each++) {
        uint64_t ticket = ++each->asked;
        pthread_cond_signal(&each->work);
        while (each->done < ticket) {
            if (!progress_await(self, deadline))
                return false;
        }
    }
    return true;
}

// Until a full pass that is due has run. One that merely keeps its schedule is no reason to wait.
static bool full_pass_await(guard *self, int64_t deadline) {
    unsigned ticket = self->full_ended +
                      (self->full_running && (self->full_asked || self->full_due)) + self->full_due;
    if (self->full_due) {
        self->full_rest_until = 0;
        pthread_cond_signal(&self->tender_work);
    }
    while (self->full_ended < ticket) {
        if (!progress_await(self, deadline))
            return false;
    }
    return true;
}

static bool paths_overlap(const char *path, const char *other) {
    return !path || path_below(path, other) || path_below(other, path);
}

static size_t waiting_count(const guard *self, const char *path) {
    size_t count = self->opening && paths_overlap(path, self->opening->path);
    const unit *each, *next;
    HASH_ITER(hh, self->units, each, next) {
        for (size_t i = 0; paths_overlap(path, each->path) && i < each->waiting.count; i++)
            count += paths_overlap(path, each->waiting.items[i]);
    }
    return count;
}

int guard_wait(guard *self, const char *path, int64_t timeout) {
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + timeout;
    pthread_mutex_lock(&self->lock);
    bool done = events_await(self, deadline) && full_pass_await(self, deadline);
    while (done && waiting_count(self, path) > 0)
        done = progress_await(self, deadline) && full_pass_await(self, deadline);
    size_t left = waiting_count(self, path);
    int r = !self->running || self->watcher_error ? -ENOTCONN : done ? 0 : left ? (int)left : 1;
    pthread_mutex_unlock(&self->lock);
    return r;
}

typedef struct {
    guard *guard;
    const char *trouble, *remedy; // with the event pass as a whole, or NULL
    int64_t started;
    atomic_size_t plain_rows;
} checkup;

static bool directory_check(void *context, const pass_directory *directory, rows *out) {
    checkup *self = context;
    pthread_mutex_lock(&self->guard->lock);
    int r = self->trouble ? 0 : watches_cover(self->guard, directory);
    pthread_mutex_unlock(&self->guard->lock);
    row_status status = r > 0 ? ROW_OK
                        : r == 0 && !self->trouble && directory->info->born >= self->started
                            ? ROW_PENDING
                            : ROW_UNWATCHED;
    bool listed = rows_listing(out, STEP_GUARD, status) &&
                  (directory->landmark ||
                   (status != ROW_OK && !self->trouble && self->plain_rows++ < PLAIN_ROWS_MAX));
    const char *remedy = self->trouble       ? self->remedy
                         : watcher_remedy(r) ? watcher_remedy(r)
                                             : "isolation guard run";
    if (!listed)
        rows_tally(out, status, 1);
    else if (status == ROW_UNWATCHED)
        rows_addf(out, STEP_GUARD, status, directory->path, remedy, "not watched: %s",
                  self->trouble  ? self->trouble
                  : r == -ENOSPC ? "out of watches"
                  : r < 0        ? strerror(-r)
                                 : "the guard has missed it");
    else
        rows_addf(out, STEP_GUARD, status, directory->path, NULL, "%s",
                  status == ROW_OK ? "watched" : "made just now");
    return true;
}

static void liveness_check(guard *self, checkup *check) {
    pthread_mutex_lock(&self->lock);
    if (!journal_state(self->memory->journal).applied)
        *check = (checkup){self, "the boundary is not applied", .remedy = "isolation apply"};
    else if (!self->running)
        *check = (checkup){self, "the event pass is off",
                           .remedy = "start isolationd without --no-guard"};
    else if (!full_pass_await(self, NEVER) ||
             !events_await(self, clock_now(CLOCK_MONOTONIC) + ANSWER_TIME) ||
             !full_pass_await(self, NEVER)) {
        const char *remedy = watcher_remedy(self->watcher_error);
        *check = (checkup){self, "the event pass does not answer",
                           .remedy = remedy ? remedy : "restart isolationd"};
    }
    pthread_mutex_unlock(&self->lock);
}

int guard_check(guard *self, const pass_request *request, failure *why) {
    checkup check = {.guard = self, .started = inode_clock()};
    liveness_check(self, &check);
    pass_request looking = *request;
    looking.mode = PASS_OBSERVE;
    looking.steps = STEP_BIT(STEP_GUARD);
    looking.guardian = &(pass_guardian){.context = &check, .watch = directory_check};
    return pass_run(&looking, why);
}
