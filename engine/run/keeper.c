// A keeper is the command's parent and the leader of its session, as a shell would be. Without
// such a parent the kernel would discard Ctrl-Z.

#include "engine/run/keeper.h"

#include <sys/wait.h>

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/session.h"
#include "engine/platform/view.h"

typedef struct {
    const run_order *order;
    int caller, signals;
    view *view;
    job job;
    int status; // as wait() gives it, once `ended`
    bool ended;
    bool stop_told; // and not yet answered, which bounds what a caller that is stopped is sent
    const char *lost;
} keeper;

// What a terminal or a shell would send to the whole job goes to its process group.
static void signal_pass(keeper *self, int number) {
    bool single = number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM;
    if (single || kill(-self->job.pid, number) < 0)
        (void)kill(self->job.pid, number);
    if (number == SIGCONT)
        self->stop_told = false;
}

static void hang_up(keeper *self) {
    signal_pass(self, SIGHUP);
    signal_pass(self, SIGCONT);
}

static void caller_lose(keeper *self) {
    fd_release(&self->caller);
    hang_up(self);
}

static void caller_hear(keeper *self) {
    auto_message message said = {0};
    int32_t number;
    if (channel_receive(self->caller, RUN_MESSAGE_MAX, &said) < 0 || said.code != RUN_SIGNAL ||
        said.body.size != sizeof number) {
        caller_lose(self);
        return;
    }
    memcpy(&number, said.body.data, sizeof number);
    signal_pass(self, number);
}

// In a view, orphans are our children too.
static void children_reap(keeper *self) {
    int status;
    for (pid_t pid; !self->ended && (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != self->job.pid)
            continue;
        if (!WIFSTOPPED(status)) {
            self->status = status;
            self->ended = true;
        } else if (self->caller >= 0 && !self->stop_told) {
            self->stop_told = true;
            if (channel_send(self->caller, RUN_STOPPED, NULL, 0, NULL, 0) < 0)
                caller_lose(self);
        }
    }
}

static int signals_hear(keeper *self) {
    int number;
    while ((number = signals_next(self->signals)) > 0) {
        if (number == SIGTERM)
            hang_up(self);
    }
    children_reap(self);
    return number;
}

static int job_follow(keeper *self) {
    int r = 0;
    while (r == 0 && !self->ended) {
        struct pollfd ready[2 + VIEW_FDS] = {{self->caller, POLLIN, 0}, {self->signals, POLLIN, 0}};
        bool watching = self->order->hide.count > 0;
        if (watching)
            view_poll(self->view, ready + 2);
        if (self->lost) // its events stay unread
            watching = false;
        if (poll(ready, watching ? COUNT_OF(ready) : 2, watching ? VIEW_CHECK_MS : -1) < 0 &&
            errno != EINTR)
            return last_error();
        if (watching)
            self->lost = view_check(self->view);
        if (ready[0].revents)
            caller_hear(self);
        if (ready[1].revents)
            r = signals_hear(self);
    }
    return r;
}

// The last check comes when nobody is left who could see anything.
static void view_finish(keeper *self) {
    view_end(self->view);
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    self->lost = view_check(self->view);
}

static int streams_await(const keeper *self, run_streams *out) {
    auto_message message said = {0};
    int r = channel_receive(self->caller, RUN_MESSAGE_MAX, &said);
    if (r < 0)
        return r;
    if (said.code != RUN_START || said.body.size != sizeof *out)
        return -EPROTO;
    memcpy(out, said.body.data, sizeof *out);
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++) {
        if (out->kinds[fd] > (fd == STDERR_FILENO ? STREAM_AS_OUTPUT : STREAM_TERMINAL))
            return -EPROTO;
    }
    return 0;
}

static int command_keep(keeper *self, failure *why) {
    const run_order *order = self->order;
    const view_wish wish = {&order->agent, order->directory, &order->hide, order->fresh_home};
    int r = order->hide.count > 0 || order->fresh_home ? view_enter(&wish, &self->view, why) : 0;
    if (r < 0) {
        (void)streams_await(self, &(run_streams){0}); // closing on unread bytes would be a reset
        return r;
    }
    sigset_t all;
    sigfillset(&all);
    run_streams streams;
    if ((r = self->signals = signals_open(&all)) < 0 || (r = streams_await(self, &streams)) < 0 ||
        (r = job_start(&self->job, order, &streams)) < 0)
        return failure_set(why, r, "cannot start the command: %s", strerror(-r));
    if (channel_send(self->caller, RUN_STARTED, NULL, 0, self->job.ends, self->job.end_count) < 0)
        caller_lose(self);
    job_close_ends(&self->job);
    if ((r = job_follow(self)) < 0) {
        signal_pass(self, SIGKILL);
        failure_describe(why, "the command was ended, since it could not be followed: %s",
                         strerror(-r));
    }
    if (self->view)
        view_finish(self);
    return r;
}

static void trouble_set(run_ending *ending, const failure *why) {
    ending->status = RUN_STATUS_TROUBLE;
    ending->signal = 0;
    stpcpy(ending->trouble, why->text);
}

void keeper_run(const run_order *order, int caller, int record) {
    keeper self = {order, caller, .signals = -1, .job = {.terminal = -1, .report = -1}};
    run_ending ending = {0};
    run_outcome outcome = {order, .started = time(NULL), .ending = &ending};
    failure why;
    if (command_keep(&self, &why) < 0)
        trouble_set(&ending, &why);
    else
        outcome.ran = job_conclude(&self.job, order, self.status, &ending);
    outcome.targets = self.view ? view_targets(self.view) : NULL;
    if ((outcome.lost = self.lost)) {
        failure_describe(&why,
                         "the view is lost, so the command was ended: %s, or a directory above it, "
                         "was deleted, moved or replaced",
                         self.lost);
        trouble_set(&ending, &why);
    }
    int r = record < 0 ? 0 : run_record_finish(record, &outcome);
    if (r < 0) {
        failure_describe(&why, "cannot record the run for its report: %s", strerror(-r));
        trouble_set(&ending, &why);
    }
    // First, since the kernel takes some milliseconds over dropping a view's watches.
    if (self.caller >= 0)
        (void)channel_send(self.caller, RUN_ENDED, &ending, sizeof ending, NULL, 0);
    fd_release(&self.caller);
    fd_release(&self.signals);
    fd_release(&record);
    job_clear(&self.job);
    view_free(self.view);
}
