#pragma once
// Calls that every system has, each in a form of its own.

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

// As getgrouplist(3) on Linux: if there is too little room it gives -1 and raises `count`.
int user_groups_list(const char *name, gid_t gid, gid_t *groups, int *count);

// A condition that is waited for by the monotonic clock. Waiting gives 0 or an errno.
void posix_condition_init(pthread_cond_t *condition);
int posix_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);
