#include "engine/base/thread.h"

#include <signal.h>

#include "engine/platform/posix.h"

int thread_start(thread *self, void *(*run)(void *), void *argument) {
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    int error = pthread_create(&self->id, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    self->started = error == 0;
    return -error;
}

void thread_join(thread *self) {
    if (self->started)
        pthread_join(self->id, NULL);
    self->started = false;
}

void condition_init(pthread_cond_t *condition) {
    posix_condition_init(condition);
}

bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    if (deadline == NEVER)
        return pthread_cond_wait(condition, lock) == 0;
    return posix_condition_wait(condition, lock, deadline) == 0;
}
