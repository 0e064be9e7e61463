// In raw mode every key goes to the command's terminal, which does the editing and the signals.
// In a pipeline another program, such as a pager, may be using the caller's terminal. There it is
// left alone until the command changes the modes of its own, or a line is typed for it.

#include <sys/stat.h>

#include "cli/commands/run.h"
#include "engine/base/cleanup.h"

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int terminal_find(caller_terminal *self, run_streams *streams) {
    *self = (caller_terminal){.keyboard = -1, .screen = -1};
    struct stat files[RUN_STREAM_COUNT];
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++) {
        if (fstat(fd, &files[fd]) < 0)
            return last_error();
        if (!isatty(fd) || (self->keyboard >= 0 && !same_file(&files[fd], &files[self->keyboard])))
            continue;
        streams->kinds[fd] = STREAM_TERMINAL;
        if (self->keyboard < 0)
            self->keyboard = fd;
        if (self->screen != STDOUT_FILENO)
            self->screen = fd;
    }
    const struct stat *output = &files[STDOUT_FILENO];
    if (streams->kinds[STDOUT_FILENO] == STREAM_PIPE && same_file(output, &files[STDERR_FILENO]))
        streams->kinds[STDERR_FILENO] = STREAM_AS_OUTPUT;
    if (self->keyboard < 0)
        return 0;
    self->piped = S_ISFIFO(output->st_mode) || S_ISSOCK(output->st_mode);
    self->eager = self->keyboard == STDIN_FILENO && !self->piped;
    if (tcgetattr(self->keyboard, &streams->modes) < 0 ||
        ioctl(self->keyboard, TIOCGWINSZ, &streams->size) < 0)
        return last_error();
    // These may be the modes of a pager, or of the shell's line editor if we are in the background.
    if (!(streams->modes.c_lflag & ICANON) || !self->eager) {
        streams->modes.c_lflag |= ICANON | ECHO;
        streams->modes.c_iflag |= ICRNL;
    }
    return 0;
}

static bool takes_lines(int fd) {
    struct termios modes;
    return tcgetattr(fd, &modes) == 0 && (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

static void raw_enter(caller_terminal *self, int master) {
    if (tcgetattr(self->keyboard, &self->saved) < 0)
        return;
    struct termios modes = self->saved;
    cfmakeraw(&modes);
    if (self->piped)
        modes.c_oflag = self->saved.c_oflag;
    self->raw = tcsetattr(self->keyboard, TCSADRAIN, &modes) == 0;
    terminal_resize(self, master);
}

bool terminal_follow(caller_terminal *self, int master) {
    if (self->keyboard < 0 || self->raw)
        return self->raw;
    pid_t foreground = tcgetpgrp(self->keyboard); // fails unless it is our controlling terminal
    if (foreground > 0 && foreground != getpgrp())
        return false;
    if (self->eager || !takes_lines(master))
        raw_enter(self, master);
    return self->raw || (self->keyboard == STDIN_FILENO && takes_lines(self->keyboard));
}

// Neither can fail but on a terminal that is gone.
void terminal_restore(caller_terminal *self) {
    if (self->raw)
        (void)tcsetattr(self->keyboard, TCSADRAIN, &self->saved);
    self->raw = false;
}

void terminal_resize(const caller_terminal *self, int master) {
    struct winsize size;
    if (self->keyboard >= 0 && ioctl(self->keyboard, TIOCGWINSZ, &size) == 0)
        (void)ioctl(master, TIOCSWINSZ, &size);
}
