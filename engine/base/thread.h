#pragma once
// Threads that take no signals, and waiting on the monotonic clock.

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_t id;
    bool started;
} thread;

int thread_start(thread *self, void *(*run)(void *), void *argument);
// Does nothing unless it was started.
void thread_join(thread *self);

#define NEVER INT64_MAX

void condition_init(pthread_cond_t *condition);
// Until it is signalled or the monotonic clock reaches `deadline`; false in the latter case.
bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);
