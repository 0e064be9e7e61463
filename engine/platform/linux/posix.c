#include "engine/platform/posix.h"

#include <grp.h>

#include "engine/base/clock.h"

int user_groups_list(const char *name, gid_t gid, gid_t *groups, int *count) {
    return getgrouplist(name, gid, groups, count);
}

void posix_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

int posix_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    return pthread_cond_timedwait(condition, lock,
                                  &(struct timespec){deadline / SECOND, deadline % SECOND});
}
