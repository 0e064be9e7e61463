// The command's process, and the streams that it is given.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"
#include "engine/platform/session.h"
#include "engine/run/keeper.h"

typedef enum {
    STAGE_PREPARE,
    STAGE_ENTER,
    STAGE_EXECUTE
} start_stage;

typedef struct {
    start_stage stage;
    int error;
} start_failure;

static int terminal_make(job *self, const account *agent, const run_streams *streams) {
    int r = terminal_open(&self->ends[self->end_count], &self->terminal);
    if (r < 0)
        return r;
    self->end_count++;
    if (tcsetattr(self->terminal, TCSANOW, &streams->modes) < 0 ||
        ioctl(self->terminal, TIOCSWINSZ, &streams->size) < 0 ||
        ioctl(self->terminal, TIOCSCTTY, 0) < 0)
        return last_error();
    return stream_give(self->terminal, agent);
}

// `pipes` gets the command's end of each stream that is a pipe.
static int streams_make(job *self, const account *agent, const run_streams *streams,
                        int pipes[RUN_STREAM_COUNT]) {
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++) {
        if (streams->kinds[fd] != STREAM_PIPE)
            continue;
        int *end = &self->ends[self->end_count];
        int r = process_pipe(end, fd == STDIN_FILENO ? end + 1 : &pipes[fd]);
        if (r < 0)
            return r;
        self->end_count += fd == STDIN_FILENO ? 2 : 1;
        if (fd == STDIN_FILENO && (pipes[fd] = fcntl(*end, F_DUPFD_CLOEXEC, 0)) < 0)
            return last_error();
        if ((r = stream_give(pipes[fd], agent)) < 0)
            return r;
    }
    return memchr(streams->kinds, STREAM_TERMINAL, RUN_STREAM_COUNT)
               ? terminal_make(self, agent, streams)
               : 0;
}

static int child_prepare(const job *self, const run_order *order, const run_streams *streams,
                         const int pipes[RUN_STREAM_COUNT]) {
    if (setpgid(0, 0) < 0 || (self->terminal >= 0 && tcsetpgrp(self->terminal, getpid()) < 0))
        return last_error();
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++) {
        int source = streams->kinds[fd] == STREAM_TERMINAL    ? self->terminal
                     : streams->kinds[fd] == STREAM_AS_OUTPUT ? STDOUT_FILENO
                                                              : pipes[fd];
        if (dup2(source, fd) < 0)
            return last_error();
    }
    int r = process_seal_descriptors();
    if (r < 0 || (r = session_enter(&order->agent)) < 0)
        return r;
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL); // some cannot be set
    sigset_t none;
    sigemptyset(&none);
    umask(022);
    return sigprocmask(SIG_SETMASK, &none, NULL) < 0 ? last_error() : 0;
}

static start_failure child_execute(const run_order *order) {
    if (chdir(order->directory) < 0)
        return (start_failure){STAGE_ENTER, last_error()};
    environ = order->environment.items;
    execvp(order->command.items[0], order->command.items);
    return (start_failure){STAGE_EXECUTE, last_error()};
}

static int child_start(job *self, const run_order *order, const run_streams *streams,
                       const int pipes[RUN_STREAM_COUNT]) {
    auto_close int reporting = -1;
    int r = process_pipe(&self->report, &reporting);
    if (r < 0)
        return r;
    pid_t child = fcntl(self->report, F_SETFL, O_NONBLOCK) < 0 ? -1 : fork();
    if (child < 0)
        return last_error();
    if (child == 0) {
        r = child_prepare(self, order, streams, pipes);
        start_failure failed = r < 0 ? (start_failure){STAGE_PREPARE, r} : child_execute(order);
        (void)fd_write_all(reporting, &failed, sizeof failed);
        _exit(RUN_STATUS_TROUBLE);
    }
    (void)setpgid(child, child); // for an early signal; refused if the child has got further
    self->pid = child;
    return 0;
}

int job_start(job *self, const run_order *order, const run_streams *streams) {
    int pipes[RUN_STREAM_COUNT] = {-1, -1, -1};
    int r = setsid() < 0 ? last_error() : streams_make(self, &order->agent, streams, pipes);
    if (r == 0)
        r = child_start(self, order, streams, pipes);
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++)
        fd_release(&pipes[fd]);
    return r;
}

void job_close_ends(job *self) {
    while (self->end_count > 0)
        fd_release(&self->ends[--self->end_count]);
}

static int32_t start_explain(start_failure failed, const run_order *order, failure *why) {
    const char *program = order->command.items[0], *cause = strerror(-failed.error);
    if (failed.stage == STAGE_PREPARE)
        return failure_set(why, RUN_STATUS_TROUBLE, "cannot become the agent: %s", cause);
    if (failed.stage == STAGE_ENTER)
        return failure_set(why, RUN_STATUS_TROUBLE,
                           "the agent cannot enter %s: %s; start in a shared root or a workspace",
                           order->directory, cause);
    if (failed.error == -ENOENT && !strchr(program, '/'))
        return failure_set(why, RUN_STATUS_NOT_FOUND,
                           "%s: not found in the agent's PATH; declare its directory in "
                           "\"run.path\", and in \"share\" if it is in your home",
                           program);
    return failure_set(
        why, failed.error == -ENOENT ? RUN_STATUS_NOT_FOUND : RUN_STATUS_NOT_EXECUTABLE,
        "the agent cannot run %s: %s%s", program, cause,
        failed.error == -EACCES ? "; it, or a directory in \"run.path\", may not be shared" : "");
}

bool job_conclude(const job *self, const run_order *order, int status, run_ending *out) {
    start_failure failed = {STAGE_PREPARE, -EIO};
    if (read(self->report, &failed, sizeof failed) != 0) {
        failure why;
        out->status = start_explain(failed, order, &why);
        stpcpy(out->trouble, why.text);
        return false;
    }
    out->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    out->status = out->signal ? RUN_STATUS_SIGNALLED + out->signal : WEXITSTATUS(status);
    return true;
}

void job_clear(job *self) {
    job_close_ends(self);
    fd_release(&self->terminal);
    fd_release(&self->report);
}
