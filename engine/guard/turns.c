#include "engine/guard/turns.h"

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/guard/units.h"
#include "engine/pass/readings.h"
#include "engine/platform/activity.h"

// How long a look at the process table is good for. Only git is held back by the lease.
#define LOOK_LASTS (20 * MILLISECOND)

void turns_init(turns *self, pass_memory *memory, const policy *rules) {
    *self = (turns){memory, rules, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < COUNT_OF(self->held); i++)
        self->held[i].lease = -1;
}

void turns_finish(turns *self) {
    pthread_mutex_lock(&self->lock);
    self->over = true;
    for (turn *each = self->held; each < self->held + COUNT_OF(self->held); each++) {
        fd_release(&each->lease);
        free(each->repository);
    }
    pthread_mutex_unlock(&self->lock);
    thread_join(&self->porter);
}

static void turn_yield(turn *self) {
    if (self->lease >= 0 && lease_wanted(self->lease)) {
        fd_release(&self->lease);
        self->looked = 0;
    }
}

static void *porter_run(void *argument) {
    turns *self = argument;
    for (bool over = false; !over;) {
        clock_pause(MILLISECOND);
        pthread_mutex_lock(&self->lock);
        for (size_t i = 0; i < COUNT_OF(self->held); i++)
            turn_yield(&self->held[i]);
        over = self->over;
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

static int regular_reopen(int pinned) {
    inode info;
    return pinned >= 0 && inode_stat(pinned, "", &info) == 0 && S_ISREG(info.mode)
               ? inode_reopen(pinned)
               : -1;
}

// A linked worktree or submodule has a file that names its git-dir.
static int git_dir_pin(const turns *self, const char *repository) {
    auto_free char *path = path_join(repository, ".git");
    auto_close int pinned = path ? walk_pin(path) : -1;
    auto_buffer buffer record = {0};
    if (pinned < 0 || readings_ask(self->memory, POINTER_GIT_FILE, pinned, &record) < 0 ||
        record.size == 0)
        return fd_take(&pinned);
    auto_free char *named = path_expand(record.data + 1, repository, repository);
    return named ? walk_pin(named) : -1;
}

// -1 where there is no index, or no lease to be had. Then the process table is all that we go by.
static int index_lease(turns *self, const char *repository) {
    auto_close int git_dir = git_dir_pin(self, repository);
    auto_close int pinned = git_dir < 0 ? -1 : inode_pin(git_dir, "index");
    auto_close int index = regular_reopen(pinned);
    bool leased = index >= 0 &&
                  (self->porter.started || thread_start(&self->porter, porter_run, self) == 0) &&
                  lease_take(index);
    return leased ? fd_take(&index) : -1;
}

// The lease comes first: a git that has read the index before then is in the process table.
static void turn_look(turns *self, turn *one) {
    if (one->lease < 0)
        one->lease = index_lease(self, one->repository);
    one->busy = unit_in_use(self->rules, one->repository);
    if (one->busy)
        fd_release(&one->lease);
    one->looked = clock_now(CLOCK_MONOTONIC);
}

static turn *turn_find(turns *self, const char *repository) {
    for (turn *each = self->held; each < self->held + COUNT_OF(self->held); each++) {
        if (each->repository && text_equal(each->repository, repository))
            return each;
    }
    turn *oldest = &self->held[self->next++ % COUNT_OF(self->held)];
    fd_release(&oldest->lease);
    free(oldest->repository);
    *oldest = (turn){strdup(repository), .lease = -1};
    return oldest->repository ? oldest : NULL;
}

bool turn_begin(turns *self, const char *repository) {
    pthread_mutex_lock(&self->lock);
    turn *one = turn_find(self, repository);
    if (!one)
        return true;
    turn_yield(one);
    if (one->looked == 0 || clock_now(CLOCK_MONOTONIC) - one->looked > LOOK_LASTS)
        turn_look(self, one);
    return one->busy;
}

void turn_end(turns *self) {
    pthread_mutex_unlock(&self->lock);
}
