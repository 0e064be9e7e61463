#include "engine/platform/posix.h"

#include <errno.h>
#include <unistd.h>

#include "engine/base/clock.h"

enum {
    GROUPS_MAX = 1 << 16
};

// macOS does not say how much room it needs.
int user_groups_list(const char *name, gid_t gid, gid_t *groups, int *count) {
    int room = *count, r = getgrouplist(name, (int)gid, (int *)groups, count);
    if (r < 0)
        *count = room < GROUPS_MAX ? 2 * room : room;
    return r;
}

void posix_condition_init(pthread_cond_t *condition) {
    pthread_cond_init(condition, NULL);
}

int posix_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    int64_t left = deadline - clock_now(CLOCK_MONOTONIC);
    return left <= 0 ? ETIMEDOUT
                     : pthread_cond_timedwait_relative_np(
                           condition, lock, &(struct timespec){left / SECOND, left % SECOND});
}
