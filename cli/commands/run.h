#pragma once
// The caller's side of a run. The command has pipes and a terminal of its own, and this process
// copies between those and its own streams.

#include "engine/base/failure.h"
#include "engine/base/thread.h"
#include "engine/run/protocol.h"

enum {
    RELAY_BLOCK = 65536
};

// Has the keeper start the command, and returns when that has ended. The streams must be open.
int relay_run(int keeper, run_ending *ending, failure *why);

// Copies one stream of output on a thread, so that a slow reader holds up no signal or key.
typedef struct {
    int from, to;
    int stop[2];
    bool is_terminal;
    int error;
    thread worker;
} output_pump;

// Takes `from` over, also on failure.
int pump_start(output_pump *self, int from, int to, bool is_terminal);
// Copies what was written so far, and gives 0 or why some of it was lost. It may be called twice.
int pump_finish(output_pump *self);

// The caller's terminal.
typedef struct {
    int keyboard, screen; // among the standard descriptors, or -1 if there is no terminal
    bool eager;           // nobody else in a pipeline would be using it
    bool piped;           // the output goes to another program, which may print there too
    bool raw;
    struct termios saved;
} caller_terminal;

// Decides what each stream is to be for the command.
int terminal_find(caller_terminal *self, run_streams *streams);
// Goes into raw mode if the time has come. Gives whether to read the keyboard.
bool terminal_follow(caller_terminal *self, int master);
void terminal_restore(caller_terminal *self);
void terminal_resize(const caller_terminal *self, int master);
