#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "cli/commands/run.h"
#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/platform/session.h"

enum {
    LOOK_MS = 50 // nothing tells us of a terminal's new modes, or that we are in the foreground
};

typedef struct {
    int from, to; // `to` does not block, and is -1 once it is closed
    char bytes[RELAY_BLOCK];
    size_t size, sent;
} feed;

typedef struct {
    int keeper, signals;
    caller_terminal terminal;
    feed input, keys;
    int unread; // the command's end of its input
    bool keyboard_gone;
    output_pump pumps[RUN_STREAM_COUNT]; // the first is the terminal's
    bool stop_asked, stopped, ended;
    run_ending *ending;
} relay;

static int signal_send(const relay *self, int32_t number) {
    int r = channel_send(self->keeper, RUN_SIGNAL, &number, sizeof number, NULL, 0);
    return r == -EPIPE || r == -ECONNRESET ? 0 : r; // its last message is still to be read
}

// Stops as the command has, until the shell continues us. A Ctrl-Z that went through in raw mode
// has not reached the rest of our job.
static int relay_suspend(relay *self) {
    pid_t whom = self->terminal.raw && !self->stop_asked ? 0 : getpid();
    terminal_restore(&self->terminal);
    sigset_t stop, former;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    if (kill(whom, SIGTSTP) < 0 || sigprocmask(SIG_UNBLOCK, &stop, &former) < 0 ||
        sigprocmask(SIG_SETMASK, &former, NULL) < 0)
        return last_error();
    self->stop_asked = self->stopped = false;
    terminal_resize(&self->terminal, self->keys.to);
    return signal_send(self, SIGCONT);
}

static int signals_hear(relay *self) {
    int number, r = 0;
    while (r == 0 && (number = signals_next(self->signals)) != 0) {
        if (number == SIGWINCH)
            terminal_resize(&self->terminal, self->keys.to);
        else
            r = number < 0 ? number : signal_send(self, number);
        self->stop_asked |= number == SIGTSTP;
    }
    return r;
}

static int ends_take(relay *self, const run_streams *streams, message *said) {
    bool has_input = streams->kinds[STDIN_FILENO] == STREAM_PIPE;
    size_t wanted = (size_t)has_input + (self->terminal.keyboard >= 0), taken = 0;
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++)
        wanted += streams->kinds[fd] == STREAM_PIPE;
    if (said->fd_count != wanted)
        return -EPROTO;
    if (has_input)
        self->unread = fd_take(&said->fds[taken++]);
    for (size_t i = taken; i < wanted; i++) {
        if (fcntl(said->fds[i], F_SETFL, O_NONBLOCK) < 0)
            return last_error();
    }
    int r = 0;
    for (int fd = 0; r == 0 && fd < RUN_STREAM_COUNT; fd++) {
        if (streams->kinds[fd] == STREAM_PIPE && fd == STDIN_FILENO)
            self->input.to = fd_take(&said->fds[taken++]);
        else if (streams->kinds[fd] == STREAM_PIPE)
            r = pump_start(&self->pumps[fd], fd_take(&said->fds[taken++]), fd, false);
    }
    if (r < 0 || taken == wanted)
        return r;
    if ((self->keys.to = fcntl(said->fds[taken], F_DUPFD_CLOEXEC, 0)) < 0)
        return last_error();
    (void)terminal_follow(&self->terminal, self->keys.to); // before anything is shown
    return pump_start(self->pumps, fd_take(&said->fds[taken]), self->terminal.screen, true);
}

static int keeper_hear(relay *self, const run_streams *streams) {
    auto_message message said = {0};
    int r = channel_receive(self->keeper, RUN_MESSAGE_MAX, &said);
    if (r < 0)
        return r;
    if (said.code == RUN_STARTED)
        return ends_take(self, streams, &said);
    if (said.code == RUN_STOPPED) {
        self->stopped = true;
        return 0;
    }
    if (said.code != RUN_ENDED || said.body.size != sizeof *self->ending)
        return -EPROTO;
    memcpy(self->ending, said.body.data, said.body.size);
    self->ended = true;
    return 0;
}

static struct pollfd feed_poll(const feed *self, bool may_read) {
    if (self->sent < self->size)
        return (struct pollfd){self->to, POLLOUT, 0};
    return (struct pollfd){may_read && self->to >= 0 ? self->from : -1, POLLIN, 0};
}

// 1 once the input has ended, or is not wanted any more.
static int feed_advance(feed *self) {
    if (self->sent == self->size) {
        ssize_t size = read(self->from, self->bytes, sizeof self->bytes);
        if (size <= 0)
            return size == 0 ? 1 : errno == EAGAIN ? 0 : last_error();
        self->size = (size_t)size;
        self->sent = 0;
    }
    ssize_t written = write(self->to, self->bytes + self->sent, self->size - self->sent);
    if (written < 0)
        return errno == EAGAIN ? 0 : errno == EPIPE ? 1 : last_error();
    self->sent += (size_t)written;
    return 0;
}

// A file gets back what the command has not read, as a loop over its lines needs.
static void input_return(relay *self) {
    int unread = 0;
    if (self->unread >= 0 && ioctl(self->unread, FIONREAD, &unread) == 0)
        (void)lseek(STDIN_FILENO, -(off_t)(self->input.size - self->input.sent) - unread, SEEK_CUR);
    fd_release(&self->unread);
    fd_release(&self->input.to);
}

static int input_advance(relay *self) {
    int r = feed_advance(&self->input);
    // A directory, or the descriptor that nohup leaves, is no input.
    if (r > 0 || r == -EISDIR || r == -EBADF) {
        fd_release(&self->input.to);
        return 0;
    }
    return r;
}

static void keys_advance(relay *self, const run_streams *streams) {
    int r = feed_advance(&self->keys);
    if (r > 0 && !self->terminal.raw && isatty(self->keys.from)) { // Ctrl-D
        self->keys.bytes[0] = (char)streams->modes.c_cc[VEOF];
        self->keys.size = 1;
        self->keys.sent = 0;
    } else if (r != 0) {
        self->keyboard_gone = true;
        self->keys.sent = self->keys.size;
        if (!isatty(self->keys.from))
            (void)signal_send(self, SIGHUP);
    }
    self->terminal.eager = true;
}

static int relay_turn(relay *self, const run_streams *streams) {
    bool attached = self->keys.to >= 0 && !self->keyboard_gone;
    bool typing = attached && terminal_follow(&self->terminal, self->keys.to);
    struct pollfd ready[] = {{self->keeper, POLLIN, 0},
                             {self->signals, POLLIN, 0},
                             feed_poll(&self->input, true),
                             feed_poll(&self->keys, typing)};
    if (poll(ready, COUNT_OF(ready), attached && !self->terminal.raw ? LOOK_MS : -1) < 0)
        return errno == EINTR ? 0 : last_error();
    int r = ready[0].revents ? keeper_hear(self, streams) : 0;
    if (r < 0 || self->ended || (ready[1].revents && (r = signals_hear(self)) < 0) ||
        (ready[2].revents && (r = input_advance(self)) < 0))
        return r;
    // A pager may have taken the terminal while we waited.
    if (ready[3].revents && (ready[3].events == POLLOUT || !isatty(self->keys.from) ||
                             terminal_follow(&self->terminal, self->keys.to)))
        keys_advance(self, streams);
    // Without a shell at a terminal, nobody would continue us after a stop that we did not ask for.
    return self->stopped && (self->stop_asked || attached) ? relay_suspend(self) : 0;
}

// One that is ignored, as under nohup, stays so.
static int signals_take(relay *self) {
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        struct sigaction now;
        if (sigaction(passed[i], NULL, &now) < 0)
            return last_error();
        if (now.sa_handler != SIG_IGN)
            sigaddset(&set, passed[i]);
    }
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return last_error();
    return (self->signals = signals_open(&set)) < 0 ? self->signals : 0;
}

// The pipes come last, when their readers can no longer keep a signal from ending us.
static int relay_finish(relay *self, const sigset_t *mask) {
    int r = pump_finish(self->pumps);
    terminal_restore(&self->terminal);
    input_return(self);
    fd_release(&self->keys.to);
    while (self->signals >= 0 && signals_next(self->signals) > 0)
        continue; // they were meant for the command
    fd_release(&self->signals);
    (void)sigprocmask(SIG_SETMASK, mask, NULL);
    for (size_t i = 1; i < COUNT_OF(self->pumps); i++) {
        int lost = pump_finish(&self->pumps[i]);
        r = r < 0 ? r : lost;
    }
    return r;
}

int relay_run(int keeper, run_ending *ending, failure *why) {
    auto_free relay *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->keeper = keeper;
    self->ending = ending;
    self->signals = self->unread = self->input.to = self->keys.to = -1;
    run_streams streams;
    memset(&streams, 0, sizeof streams);
    sigset_t mask;
    (void)sigprocmask(SIG_BLOCK, NULL, &mask);
    int r = terminal_find(&self->terminal, &streams);
    self->keys.from = self->terminal.keyboard;
    if (r == 0 && (r = signals_take(self)) == 0)
        r = channel_send(keeper, RUN_START, &streams, sizeof streams, NULL, 0);
    while (r == 0 && !self->ended)
        r = relay_turn(self, &streams);
    int lost = relay_finish(self, &mask);
    if (r == -EPIPE || r == -ECONNRESET)
        return failure_set(why, r, "the process that keeps the run was ended");
    if (r < 0)
        return failure_set(why, r, "cannot pass the command's streams on: %s", strerror(-r));
    return lost < 0
               ? failure_set(why, lost, "cannot write the command's output: %s", strerror(-lost))
               : 0;
}
