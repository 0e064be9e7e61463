#include "engine/guard/rounds.h"

#include "engine/base/cleanup.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/guard/turns.h"
#include "engine/guard/units.h"
#include "engine/guard/watches.h"
#include "engine/platform/activity.h"
#include "engine/platform/watch.h"
#include "engine/steps.h"

// A file that is still being written at this age is a log, and will not be still soon.
#define LOG_AGE SECOND

enum {
    ROWS_LOGGED = 5
};

typedef struct {
    guard *guard;
    round_manner manner;
    atomic_size_t unwatched;

    turns turns;

    // Under the guard's lock: entries come a directory at a time.
    char *last_directory;
    unit *last_unit;
    unsigned last_epoch;
} guard_round;

static bool directory_watch(void *context, const pass_directory *directory, rows *out) {
    guard_round *self = context;
    guard *shared = self->guard;
    pthread_mutex_lock(&shared->lock);
    int r = !shared->running        ? 1
            : shared->watcher_error ? shared->watcher_error
                                    : watches_add(shared, directory, self->manner != ROUND_CLOSING);
    pthread_mutex_unlock(&shared->lock);
    if (r < 0) {
        self->unwatched++;
        rows_addf(out, STEP_GUARD, ROW_UNWATCHED, directory->path, watcher_remedy(r),
                  "cannot watch it: %s", r == -ENOSPC ? "out of watches" : strerror(-r));
    }
    return r != 0;
}

// A new directory may be a repository itself.
static unit *unit_of(guard_round *self, const char *path, const inode *info) {
    size_t size = S_ISDIR(info->mode) ? strlen(path) : (size_t)(path_name(path) - path - 1);
    const char *last = self->last_directory;
    if (!last || self->last_epoch != self->guard->unit_epoch || strncmp(last, path, size) != 0 ||
        last[size]) {
        free(self->last_directory);
        self->last_directory = strndup(path, size);
        self->last_unit =
            self->last_directory ? units_get(self->guard, self->last_directory) : NULL;
        self->last_epoch = self->guard->unit_epoch;
    }
    return self->last_unit;
}

static bool file_is_restless(const inode *info) {
    int64_t now = clock_now(CLOCK_REALTIME), age = now - info->changed;
    return !S_ISDIR(info->mode) && age >= 0 && age < QUIET && now - info->born < LOG_AGE;
}

// With the lock held.
static int64_t unit_silence(const unit *where, int64_t now) {
    return where && where->stirred ? now - where->stirred : QUIET;
}

static bool change_begin(void *context, const char *path, int fd, const inode *info) {
    guard_round *self = context;
    guard *shared = self->guard;
    bool closing = self->manner == ROUND_CLOSING;
    // In `command > file` the secret comes late. The write will bring us back here.
    if (!closing && S_ISREG(info->mode) && info->size == 0 && activity_writes(fd))
        return false;
    bool later = closing || (self->manner != ROUND_ON_ORDER && file_is_restless(info));
    int64_t now = clock_now(CLOCK_MONOTONIC);

    pthread_mutex_lock(&shared->lock);
    const unit *where = unit_of(self, path, info);
    int64_t silence = unit_silence(where, now);
    later |= self->manner == ROUND_QUIET && silence < QUIET;
    auto_free char *repository = where && !later ? strdup(where->path) : NULL;
    pthread_mutex_unlock(&shared->lock);

    if (repository) {
        if (!turn_begin(&self->turns, repository) || silence > GIT_PATIENCE)
            return true;
        turn_end(&self->turns);
    }
    pthread_mutex_lock(&shared->lock);
    if (shared->running)
        unit_enqueue(shared, unit_of(self, path, info), path, now);
    pthread_mutex_unlock(&shared->lock);
    return false;
}

static void change_end(void *context) {
    turn_end(&((guard_round *)context)->turns);
}

static void exposure_log(void *context, const char *path, step_id step, const char *detail,
                         int64_t since) {
    guard *shared = ((guard_round *)context)->guard;
    // The ctime is from a coarse clock, so this errs on the long side by up to one tick.
    int64_t duration = clock_now(CLOCK_REALTIME) - since;
    shared->exposures++;
    json_decref(event_log_add(
        shared->log, "exposure", path,
        json_pack("{ss ss sI}", "step", step_name(step), "detail", detail, "duration_ms",
                  (json_int_t)(duration > 0 ? (duration - 1) / MILLISECOND + 1 : 0))));
}

// With `paths` NULL, over the whole host.
static int round_run(guard_round *self, pass_request request, strings *paths, failure *why) {
    const pass_guardian guardian = {self,       directory_watch, change_begin,
                                    change_end, exposure_log,    self->manner == ROUND_CLOSING};
    request.memory = self->guard->memory;
    request.mode = PASS_FIX;
    request.steps = journal_state(request.memory->journal).steps;
    request.guardian = &guardian;
    turns_init(&self->turns, request.memory, request.policy);
    int r = paths ? pass_run_paths(&request, paths, why) : pass_run(&request, why);
    turns_finish(&self->turns);
    if (r == 0 && !paths)
        steps_tend(&(pass_request){request.memory, request.policy, PASS_FIX, request.steps,
                                   .out = request.out, .stop = request.stop});
    free(self->last_directory);
    return r;
}

void round_conclude(guard *self, policy *rules, rows *seen, int error, const failure *why) {
    if (error < 0 || !seen) {
        log_line("guard: %s", seen ? why->text : "out of memory");
        pthread_mutex_lock(&self->lock);
        self->full_rest_until = clock_now(CLOCK_MONOTONIC) + 5 * SECOND;
        guard_ask_full_pass(self);
        pthread_mutex_unlock(&self->lock);
        return;
    }
    intrusions_note(self->intrusions, seen, rules);
    size_t count = 0, logged = 0;
    const row *sorted = rows_passed(seen) ? NULL : rows_sorted(seen, &count);
    for (size_t i = 0; i < count && logged < ROWS_LOGGED && row_status_fails(sorted[i].status);
         i++) {
        if (sorted[i].status == ROW_INTRUSION)
            continue;
        log_line("guard: %s: %s; fix: %s", sorted[i].target, sorted[i].detail,
                 sorted[i].fix ? sorted[i].fix : "none known");
        logged++;
    }
}

void round_over_paths(guard *self, strings *paths, round_manner manner, round_cause cause) {
    auto_policy policy *rules = guard_policy(self);
    guard_round current = {.guard = self, .manner = manner};
    rows *seen = rows_new(false);
    failure why;
    pass_request request = {.policy = rules,
                            .forget = cause == CAUSE_WRITE,
                            .out = seen,
                            .stop = &self->stopping,
                            .shallow = cause == CAUSE_ATTRIBUTES};
    int r = seen ? round_run(&current, request, paths, &why) : -ENOMEM;
    pthread_mutex_lock(&self->lock);
    self->unwatched += current.unwatched;
    pthread_mutex_unlock(&self->lock);
    round_conclude(self, rules, seen, r, &why);
    rows_free(seen);
}

// With the lock held.
static void roots_review(guard *self, const policy *rules) {
    strings missing = {0};
    strings_foreach(root, &rules->roots) {
        auto_close int fd = walk_pin(root);
        bool gone = fd == -ENOENT || fd == -ENOTDIR;
        if (gone != strings_contain(&self->missing_roots, root))
            json_decref(
                event_log_add(self->log, gone ? "root-missing" : "root-back", root, json_object()));
        if (gone)
            (void)strings_add(&missing, root); // or it is logged once more
    }
    strings_clear(&self->missing_roots);
    self->missing_roots = missing;
}

int round_over_host(guard *self, const pass_request *asked, round_manner manner, failure *why) {
    pthread_mutex_lock(&self->full_lock);
    pthread_mutex_lock(&self->lock);
    self->full_count++;
    roots_review(self, asked->policy);
    pthread_mutex_unlock(&self->lock);

    guard_round current = {.guard = self, .manner = manner};
    int r = round_run(&current, *asked, NULL, why);

    pthread_mutex_lock(&self->lock);
    if (r == 0 && !*asked->stop) {
        size_t watched = HASH_COUNT(self->watches);
        watches_sweep(self);
        if (current.unwatched > 0 && HASH_COUNT(self->watches) < watched)
            guard_ask_full_pass(self); // there is room now
        units_prune(self, false);
        self->unwatched = current.unwatched;
        self->last_pass = time(NULL);
    }
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&self->full_lock);
    intrusions_review(self->intrusions);
    return r;
}
