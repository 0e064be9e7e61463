#include <poll.h>

#include "cli/commands/run.h"
#include "engine/base/cleanup.h"
#include "engine/platform/process.h"

enum {
    // More than a pipe can be made to hold. What the command left running may never stop writing.
    LAST_BYTES_MAX = 2 << 20
};

// Whoever shares the caller's stream may have made it non-blocking.
static int block_write(int fd, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0) {
            return last_error();
        }
    }
    return 0;
}

static int pump_copy(const output_pump *self) {
    char block[RELAY_BLOCK];
    for (size_t last_bytes = 0; last_bytes < LAST_BYTES_MAX;) {
        struct pollfd ready[] = {{self->from, POLLIN, 0}, {self->stop[0], POLLIN, 0}};
        if (poll(ready, COUNT_OF(ready), -1) < 0)
            return last_error();
        ssize_t size = read(self->from, block, sizeof block);
        if (size < 0 && errno == EAGAIN && !ready[1].revents)
            continue;
        if (size <= 0) // a terminal ends in EIO
            return size == 0 || errno == EAGAIN || errno == EIO ? 0 : last_error();
        int r = block_write(self->to, block, (size_t)size);
        if (r < 0)
            return r;
        if (ready[1].revents)
            last_bytes += (size_t)size;
    }
    return 0;
}

// Closing the pipe tells the command that its reader has gone.
static void *pump_run(void *argument) {
    output_pump *self = argument;
    int r = pump_copy(self);
    self->error = r == -EPIPE || (r == -EIO && self->is_terminal) ? 0 : r;
    fd_release(&self->from);
    return NULL;
}

int pump_start(output_pump *self, int from, int to, bool is_terminal) {
    *self = (output_pump){from, to, {-1, -1}, .is_terminal = is_terminal};
    int r = process_pipe(&self->stop[0], &self->stop[1]);
    if (r < 0 || (r = thread_start(&self->worker, pump_run, self)) < 0) {
        fd_release(&self->from);
        fd_release(&self->stop[0]);
        fd_release(&self->stop[1]);
    }
    return r;
}

int pump_finish(output_pump *self) {
    if (self->worker.started) {
        fd_release(&self->stop[1]);
        thread_join(&self->worker);
        fd_release(&self->stop[0]);
    }
    return self->error;
}
