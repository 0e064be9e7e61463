// Running a command to its end: its streams, and the limits on its time and output.

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/command.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"

enum {
    DEFAULT_TIMEOUT_MS = 60 * 1000,
    DEFAULT_OUTPUT_LIMIT = 64 << 20,
    CHECK_MS = 250
};

// Long enough for a command that cleans up after a cancelled one.
#define GRACE (2 * SECOND)
#define STALL (4 * SECOND)

static atomic_bool cancelled;

void command_cancel_all(void) {
    cancelled = true;
}

static int stream_feed(int *fd, const char **text) {
    ssize_t written = write(*fd, *text, strlen(*text));
    if (written < 0 && errno != EPIPE)
        return errno == EAGAIN || errno == EINTR ? 0 : last_error();
    if (written < 0 || *(*text += written) == '\0')
        fd_release(fd);
    return 0;
}

static int stream_drain(int *fd, buffer *into, size_t limit) {
    char block[65536];
    ssize_t size = read(*fd, block, sizeof block);
    if (size < 0)
        return errno == EINTR ? 0 : last_error();
    if (size == 0)
        fd_release(fd);
    return into->size + (size_t)size > limit ? -EFBIG : buffer_append(into, block, (size_t)size);
}

typedef struct {
    const command *command;
    pid_t pid;
    int64_t start, looked, work;
} vigil;

// Where the agent can write, it can put a FIFO in git's way, or stop a git of its own.
static bool command_stalled(vigil *self, int64_t age) {
    const command *run = self->command;
    if (!run->may_be_hindered || age - self->looked < STALL)
        return false;
    int64_t before = self->work;
    self->looked = age;
    self->work = run->input_coming && *run->input_coming ? -1 : process_session_work(self->pid);
    return self->work >= 0 && self->work == before;
}

// 0 while the command may go on.
static int vigil_check(vigil *self) {
    int timeout_ms = self->command->timeout_ms ? self->command->timeout_ms : DEFAULT_TIMEOUT_MS;
    int64_t age = clock_now(CLOCK_MONOTONIC) - self->start;
    if (age > timeout_ms * MILLISECOND || (cancelled && age > GRACE) || command_stalled(self, age))
        return cancelled ? -ECANCELED : -ETIMEDOUT;
    return 0;
}

static int streams_exchange(vigil *watch, int ends[3], command_result *result) {
    const command *self = watch->command;
    size_t limit = self->output_limit ? self->output_limit : DEFAULT_OUTPUT_LIMIT;
    const char *text = self->input_text;
    int r = 0;
    while (r == 0 && (ends[0] >= 0 || ends[1] >= 0 || ends[2] >= 0) &&
           (r = vigil_check(watch)) == 0) {
        struct pollfd ready[] = {{ends[0], POLLOUT, 0}, {ends[1], POLLIN, 0}, {ends[2], POLLIN, 0}};
        if (poll(ready, 3, CHECK_MS) < 0 && errno != EINTR)
            return last_error();
        if (ready[0].revents)
            r = stream_feed(&ends[0], &text);
        if (r == 0 && ready[1].revents)
            r = stream_drain(&ends[1], &result->output, limit);
        if (r == 0 && ready[2].revents)
            r = stream_drain(&ends[2], &result->errors, limit);
    }
    return r;
}

// The limits still hold for one that has closed its streams.
static int exit_await(vigil *watch, int *status) {
    int r = 0;
    while (r == 0 &&
           (*status = command_wait_briefly(watch->pid, CHECK_MS * MILLISECOND)) == -EAGAIN)
        r = vigil_check(watch);
    return r;
}

static int streams_open(command *self, int ours[3], int theirs[3]) {
    int r = 0;
    if (self->input_text && (r = process_pipe(&theirs[0], &ours[0])) == 0) {
        self->input = theirs[0];
        r = fcntl(ours[0], F_SETFL, O_NONBLOCK) < 0 ? last_error() : 0;
    }
    if (r == 0 && !self->output && (r = process_pipe(&ours[1], &theirs[1])) == 0)
        self->output = theirs[1];
    if (r == 0 && !self->errors && (r = process_pipe(&ours[2], &theirs[2])) == 0)
        self->errors = theirs[2];
    return r;
}

static void streams_close(int ends[3]) {
    for (int i = 0; i < 3; i++)
        fd_release(&ends[i]);
}

int command_run(const command *self, command_result *result) {
    *result = (command_result){0};
    if (buffer_append(&result->output, "", 0) < 0 || buffer_append(&result->errors, "", 0) < 0)
        return -ENOMEM;
    command piped = *self;
    int ours[] = {-1, -1, -1}, theirs[] = {-1, -1, -1};
    vigil watch = {self, .start = clock_now(CLOCK_MONOTONIC), .work = -1};
    int r = streams_open(&piped, ours, theirs);
    if (r == 0)
        r = command_start(&piped, &watch.pid);
    streams_close(theirs);
    if (r == 0)
        r = streams_exchange(&watch, ours, result);
    streams_close(ours);
    if (r == 0)
        r = exit_await(&watch, &result->status);
    if (r < 0 && watch.pid > 0)
        command_kill(watch.pid);
    return r == 0 && result->status < 0 ? result->status : r;
}

void command_result_clear(command_result *result) {
    buffer_clear(&result->output);
    buffer_clear(&result->errors);
}
