#pragma once
// Work that root does not do itself: parsing what is in files, and acting as another user.
// A worker is this program started anew, so it holds no key, and it gives up root before it
// reads its first request. It ends when the service does.

#include <pthread.h>
#include <sys/types.h>

#include "engine/base/list.h"

typedef enum {
    WORK_POINTERS,
    WORK_PROBES,
    WORK_CONTENT,
    WORK_BLOBS,
    WORK_SCAN,
    WORK_KIND_COUNT
} work_kind;

enum {
    WORK_MESSAGE_MAX = 64 << 20
};

typedef struct {
    work_kind kind;
    const void *bytes; // NUL-terminated when it reaches the handler
    size_t size;
    const int *fds;
    size_t fd_count;
} work;

// Runs in the worker. Its result, 0 or a negative errno, is worker_call()'s.
typedef int work_handler(const work *request, buffer *reply);

typedef struct worker worker;

// Starts one as that user.
int worker_start(const char *user, worker **out);
// How long a call may take, in place of five minutes.
int worker_limit(worker *self, int seconds);
// After an exchange that broke off, every later call fails too.
int worker_call(worker *self, const work *request, buffer *reply);
void worker_stop(worker *self);

// Idle workers that run as nobody, and can read only the descriptors that they are handed.
typedef struct {
    pthread_mutex_t lock;
    worker *idle;
} worker_pool;

int worker_pool_call(worker_pool *self, const work *request, buffer *reply);
// Stops idle workers until at most `kept` are left.
void worker_pool_trim(worker_pool *self, size_t kept);

// The worker's side. -1 unless the arguments ask for a worker.
int worker_main(int argc, char **argv, work_handler *const handlers[WORK_KIND_COUNT]);
