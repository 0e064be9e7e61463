#pragma once
// Taking turns with git.
//
// Git fails if a ctime moves between its look at the index and its use of it. Seeing that no git
// runs is not enough, as one may start a moment later. So while we change files in a repository we
// hold a lease on its index: a git that starts then waits in open() until our change is made.

#include "engine/base/thread.h"
#include "engine/pass/pass.h"

typedef struct {
    char *repository;
    int lease; // or -1
    bool busy;
    int64_t looked;
} turn;

typedef struct {
    pass_memory *memory;
    const policy *rules;
    pthread_mutex_t lock;
    turn held[WALK_THREADS_MAX];
    size_t next;
    thread porter; // gives a lease up for a git that waits while we are elsewhere
    bool over;
} turns;

void turns_init(turns *self, pass_memory *memory, const policy *rules);
void turns_finish(turns *self);

// Gives whether git, jj or tar is at work in that repository. Until turn_end() no lease is given
// up.
bool turn_begin(turns *self, const char *repository);
void turn_end(turns *self);
