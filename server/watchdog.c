// GET /status passes through the socket, the connection thread and the locks of the guard, the
// declaration and the signer, and waits for no job. So a long apply is no hang, and a deadlock is.

#include "server/watchdog.h"

#include <fcntl.h>
#include <string.h>
#include <sys/time.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/platform/supervisor.h"

enum {
    TRIES_PER_PATIENCE = 4,
    ANSWER_MAX = 16 << 20
};

static int status_ask(const watchdog *self) {
    static const char request[] =
        "GET /status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    struct timeval limit = {self->period / SECOND, (suseconds_t)(self->period % SECOND / 1000)};
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) < 0 ||
        connect(fd, (const struct sockaddr *)&self->address, self->address_size) < 0)
        return last_error();
    auto_buffer buffer answer = {0};
    int r = fd_write_all(fd, request, strlen(request));
    if (r < 0 || (r = fd_read_all(fd, ANSWER_MAX, &answer)) < 0)
        return r;
    return text_after(answer.data, "HTTP/1.1 200 ") ? 0 : -EPROTO;
}

// False once it is to stop.
static bool period_wait(watchdog *self) {
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + self->period;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping && condition_wait(&self->stop, &self->lock, deadline))
        continue;
    bool going = !self->stopping;
    pthread_mutex_unlock(&self->lock);
    return going;
}

static void *watchdog_run(void *argument) {
    watchdog *self = argument;
    while (period_wait(self)) {
        int r = status_ask(self);
        if (r < 0 || (r = supervisor_tell(SUPERVISOR_ALIVE)) < 0)
            log_line("isolationd: the watchdog's check failed: %s",
                     strerror(r == -EAGAIN ? ETIMEDOUT : -r));
    }
    return NULL;
}

int watchdog_start(watchdog *self, int listener) {
    *self = (watchdog){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .period = supervisor_patience() / TRIES_PER_PATIENCE,
                       .address_size = sizeof self->address};
    condition_init(&self->stop);
    if (self->period == 0)
        return 0;
    if (getsockname(listener, (struct sockaddr *)&self->address, &self->address_size) < 0)
        return last_error();
    return thread_start(&self->thread, watchdog_run, self);
}

void watchdog_stop(watchdog *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->stop);
    pthread_mutex_unlock(&self->lock);
    thread_join(&self->thread);
}
