#pragma once
// How much of something each user holds, so that none can keep another out.
// libmicrohttpd's own limit goes by IP address, which a Unix socket lacks.

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    QUOTA_USERS_MAX = 64
};

typedef struct {
    pthread_mutex_t lock;
    size_t total;
    struct {
        uid_t uid;
        size_t held;
    } users[QUOTA_USERS_MAX];
} quota;

// False if the user holds `most` already.
bool quota_take(quota *self, uid_t uid, size_t most);
void quota_return(quota *self, uid_t uid);
size_t quota_total(quota *self);
