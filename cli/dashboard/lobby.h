#pragma once
// The connections that have not shown the token. Anyone on the host can open these, so each new
// one pushes the oldest out, and they can never take all the room. Any thread may call.

#include <pthread.h>
#include <stddef.h>

enum {
    LOBBY_SIZE = 128
};

typedef struct {
    pthread_mutex_t lock;
    int fds[LOBBY_SIZE]; // the oldest first
    size_t count;
} lobby;

void lobby_enter(lobby *self, int fd);
// To be called before `fd` is closed. It need not be in the lobby.
void lobby_leave(lobby *self, int fd);
