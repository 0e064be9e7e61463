#pragma once
// What the guard's threads share.
//
//   listener  reads events and sorts their paths into queues. It never waits for the disk.
//   closers   look at those paths at once, and close what is exposed. Writes have a thread of
//             their own, so that rereading a busy log cannot delay a secret that is moved in.
//   tender    opens what the closers have postponed once its repository is quiet, and runs the
//             full passes.

#include "engine/base/clock.h"
#include "engine/base/table.h"
#include "engine/base/thread.h"
#include "engine/guard/guard.h"

// Changing an ACL moves the ctime, which git takes for an edit. This much quiet is enough.
#define QUIET (250 * MILLISECOND)

// Past this many paths in a queue, a full pass takes its place.
enum {
    QUEUE_MAX = 250000
};

// A repository, or outside one a directory at the top of a root: what is quiet or busy as a whole.
typedef struct unit {
    UT_hash_handle hh;
    strings waiting;
    int64_t stirred, waiting_since;
    mark_key recent_names[8];
    unsigned recent_at;
    char path[];
} unit;

typedef struct watch {
    UT_hash_handle hh;
    int id;
    bool way, store, held;
    unsigned seen_in; // the full pass
    unit *unit;       // as of `unit_epoch`
    unsigned unit_epoch;
    char *path;
} watch;

typedef enum {
    QUEUE_ARRIVALS,
    QUEUE_ATTRIBUTES,
    QUEUE_WRITES,
    QUEUE_COUNT
} queue_id;

typedef struct {
    guard *guard;
    queue_id first, last;
    thread thread;
    pthread_cond_t work;
    uint64_t asked, done; // rounds
} closer;

enum {
    CLOSER_COUNT = 2
};

struct guard {
    pass_memory *memory;
    event_log *log;
    intrusions *intrusions;
    bool automatic;
    atomic_bool stopping;
    atomic_size_t exposures;

    pthread_mutex_t full_lock; // one full pass sweeps what another has yet to meet
    pthread_mutex_t lock;      // over all that follows
    policy *rules;
    bool running;
    int watcher, watcher_error, wake_read, wake_write;
    thread listener, tender;
    pthread_cond_t tender_work, progress;

    watch *watches;
    size_t unwatched;
    unit *units;
    unsigned unit_epoch;
    size_t waiting;
    strings queues[QUEUE_COUNT];
    closer closers[CLOSER_COUNT];
    uint64_t listens_asked, listens_done;
    struct {
        mark_key key;
        int64_t at;
    } newborns[256];

    const unit *opening;
    bool full_due, full_running, full_asked; // the last: not just by the schedule
    unsigned full_count, full_ended;
    int64_t full_at, full_rest_until;
    time_t last_pass;
    strings missing_roots;
};

// With the lock held.
void guard_ask_full_pass(guard *self);
void guard_poke_listener(guard *self);

void *listener_run(void *argument);
void *closer_run(void *argument);
void *tender_run(void *argument);
