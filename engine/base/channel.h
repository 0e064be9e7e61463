#pragma once
// Messages over a Unix stream socket, with descriptors. Calls give 0 or a negative errno.

#include <stdint.h>

#include "engine/base/list.h"

enum {
    CHANNEL_FDS_MAX = 64
};

typedef struct {
    int32_t code;
    buffer body; // NUL-terminated
    int fds[CHANNEL_FDS_MAX];
    size_t fd_count;
} message;

// How long sending or receiving may wait before it gives -ETIMEDOUT.
int channel_limit(int socket, int seconds);
int channel_send(int socket, int32_t code, const void *body, size_t size, const int *fds,
                 size_t fd_count);
// -EPIPE once the other side has closed, and -EMSGSIZE for a body over `limit`.
int channel_receive(int socket, size_t limit, message *out);
// Frees the body and closes the descriptors.
void message_clear(message *self);
#define auto_message __attribute__((cleanup(message_clear)))
