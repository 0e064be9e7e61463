#pragma once
// Tells the service's manager that we are alive, for as long as a real request gets its answer.

#include <sys/socket.h>
#include <sys/un.h>

#include "engine/base/thread.h"

typedef struct {
    thread thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    int64_t period;
    struct sockaddr_un address;
    socklen_t address_size;
} watchdog;

// Does nothing unless the manager asks for it. 0 or a negative errno; it is to be stopped anyhow.
int watchdog_start(watchdog *self, int listener);
void watchdog_stop(watchdog *self);
