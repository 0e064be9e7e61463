#include "engine/base/command.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"
#include "engine/platform/traits.h"

enum {
    DEFAULT_TIMEOUT_MS = 60 * 1000,
    DEFAULT_OUTPUT_LIMIT = 64 << 20
};

// Long enough for a command that cleans up after a cancelled one.
#define GRACE (2 * SECOND)
#define STALL (4 * SECOND)

static atomic_bool cancelled;

void command_cancel_all(void) {
    cancelled = true;
}

char *command_find(const char *name) {
    if (strchr(name, '/'))
        return strdup(name);
    char directories[] = TOOL_PATH, *rest = directories;
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        auto_free char *path = path_join(directory, name);
        if (!path)
            return NULL;
        if (access(path, X_OK) == 0)
            return pointer_take(&path);
        if (errno != ENOENT && errno != EACCES && errno != ENOTDIR)
            return NULL;
    }
    errno = ENOENT;
    return NULL;
}

static int environment_default(strings *env, const char *name, const char *value) {
    strings_foreach(entry, env) {
        const char *rest = text_after(entry, name);
        if (rest && rest[0] == '=')
            return 0;
    }
    return strings_adopt(env, text_format("%s=%s", name, value));
}

static int environment_build(const command *self, strings *env) {
    for (const char *const *entry = self->env; entry && *entry; entry++) {
        if (strings_add(env, *entry) < 0)
            return -ENOMEM;
    }
    if (environment_default(env, "PATH", TOOL_PATH) < 0 ||
        environment_default(env, "LC_ALL", "C") < 0)
        return -ENOMEM;
    if (self->as && (environment_default(env, "HOME", self->as->home) < 0 ||
                     environment_default(env, "USER", self->as->name) < 0))
        return -ENOMEM;
    return 0;
}

// Between fork and exec in a threaded program: system calls only. Returns on failure alone.
static void child_exec(const command *self, const char *program, char *const *env) {
    const int given[] = {self->input, self->output, self->errors};
    int copies[3];
    for (int fd = 0; fd < 3; fd++) {
        int source = given[fd] > 0 ? given[fd] : open("/dev/null", O_RDWR | O_CLOEXEC);
        if (source < 0 || (copies[fd] = fcntl(source, F_DUPFD_CLOEXEC, 3)) < 0)
            return;
    }
    for (int fd = 0; fd < 3; fd++) {
        if (dup2(copies[fd], fd) < 0)
            return;
    }
    if (setsid() < 0 || process_seal_descriptors() < 0)
        return;
    if (self->as &&
        (process_become(self->as) < 0 || (!self->may_regain && process_curb_privilege() < 0)))
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    umask(022);
    if (chdir(self->directory ? self->directory : "/") == 0)
        execve(program, (char *const *)self->argv, env);
}

int command_start(const command *self, pid_t *pid) {
    auto_free char *program = command_find(self->argv[0]);
    if (!program)
        return last_error();
    auto_strings strings env = {0};
    auto_close int report = -1, child_report = -1;
    int r = environment_build(self, &env);
    if (r < 0 || (r = process_pipe(&report, &child_report)) < 0)
        return r;
    pid_t child = fork();
    if (child < 0)
        return last_error();
    if (child == 0) {
        child_exec(self, program, env.items);
        r = last_error();
        (void)fd_write_all(child_report, &r, sizeof r);
        _exit(127);
    }
    fd_release(&child_report);
    while (read(report, &r, sizeof r) < 0 && errno == EINTR)
        continue;
    if (r < 0)
        (void)command_wait(child);
    else
        *pid = child;
    return r;
}

int command_wait(pid_t pid) {
    int status;
    while (waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR)
            return last_error();
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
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
    pid_t pid;
    int64_t looked, work;
} stall_watch;

// Where the agent can write, it can put a FIFO in git's way, or stop a git of its own.
static bool command_stalled(stall_watch *self, int64_t age) {
    if (age - self->looked < STALL)
        return false;
    int64_t before = self->work;
    self->looked = age;
    self->work = process_session_work(self->pid);
    return self->work >= 0 && self->work == before;
}

static int streams_exchange(const command *self, pid_t pid, int ends[3], command_result *result) {
    stall_watch stall = {pid, .work = -1};
    int timeout_ms = self->timeout_ms ? self->timeout_ms : DEFAULT_TIMEOUT_MS;
    int64_t start = clock_now(CLOCK_MONOTONIC);
    size_t limit = self->output_limit ? self->output_limit : DEFAULT_OUTPUT_LIMIT;
    const char *text = self->input_text;
    int r = 0;
    while (r == 0 && (ends[0] >= 0 || ends[1] >= 0 || ends[2] >= 0)) {
        struct pollfd ready[] = {{ends[0], POLLOUT, 0}, {ends[1], POLLIN, 0}, {ends[2], POLLIN, 0}};
        int64_t age = clock_now(CLOCK_MONOTONIC) - start;
        if (age > timeout_ms * MILLISECOND || (cancelled && age > GRACE) ||
            (!self->may_sleep && command_stalled(&stall, age)))
            return cancelled ? -ECANCELED : -ETIMEDOUT;
        if (poll(ready, 3, 250) < 0 && errno != EINTR)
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
    pid_t pid = 0;
    int r = streams_open(&piped, ours, theirs);
    if (r == 0)
        r = command_start(&piped, &pid);
    streams_close(theirs);
    if (r == 0)
        r = streams_exchange(self, pid, ours, result);
    streams_close(ours);
    if (pid == 0)
        return r;
    if (r < 0)
        kill(-pid, SIGKILL);
    result->status = command_wait(pid);
    return r == 0 && result->status < 0 ? result->status : r;
}

void command_result_clear(command_result *result) {
    buffer_clear(&result->output);
    buffer_clear(&result->errors);
}
