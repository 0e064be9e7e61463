#pragma once
// What the caller of a run and its keeper say to each other, as messages of engine/base/channel.h.
// Descriptors go only from the keeper to the caller, so nothing of the caller's reaches the agent.

#include <stdint.h>
#include <sys/ioctl.h>
#include <termios.h>

#define RUN_PROTOCOL "isolation-run/1"

typedef enum {
    RUN_CHANNEL = 1, // from the service: a run_welcome, and the socket to the keeper
    RUN_START,       // from the caller: a run_streams
    RUN_SIGNAL,      // from the caller: an int32_t
    RUN_STARTED, // both ends of the input pipe, the read ends of the others, the terminal's master
    RUN_STOPPED,
    RUN_ENDED, // a run_ending, after which the keeper says no more
} run_message;

enum {
    RUN_STREAM_COUNT = 3,
    RUN_ID_SIZE = 33,
    RUN_MESSAGE_MAX = 4096,
    RUN_STATUS_TROUBLE = 125,
    RUN_STATUS_NOT_EXECUTABLE = 126,
    RUN_STATUS_NOT_FOUND = 127,
    RUN_STATUS_SIGNALLED = 128,
};

typedef enum {
    STREAM_PIPE,
    STREAM_TERMINAL,
    STREAM_AS_OUTPUT, // standard error, in the same pipe so that their order is kept
} stream_kind;

typedef struct {
    int32_t pending;      // paths that the guard had not opened when waiting was given up
    char id[RUN_ID_SIZE]; // by which to ask for the report, if one is to be made
} run_welcome;

typedef struct {
    uint8_t kinds[RUN_STREAM_COUNT];
    struct termios modes;
    struct winsize size;
} run_streams;

typedef struct {
    int32_t status, signal; // `signal` ended it, or is 0
    char trouble[1024];     // for the user, or empty
} run_ending;
