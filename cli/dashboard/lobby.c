#include "cli/dashboard/lobby.h"

#include <string.h>
#include <sys/socket.h>

static void seat_free(lobby *self, size_t seat) {
    self->count--;
    memmove(self->fds + seat, self->fds + seat + 1, (self->count - seat) * sizeof *self->fds);
}

void lobby_enter(lobby *self, int fd) {
    pthread_mutex_lock(&self->lock);
    if (self->count == LOBBY_SIZE) {
        (void)shutdown(self->fds[0], SHUT_RDWR); // fails only if it has ended already
        seat_free(self, 0);
    }
    self->fds[self->count++] = fd;
    pthread_mutex_unlock(&self->lock);
}

void lobby_leave(lobby *self, int fd) {
    pthread_mutex_lock(&self->lock);
    for (size_t seat = 0; seat < self->count; seat++) {
        if (self->fds[seat] == fd)
            seat_free(self, seat);
    }
    pthread_mutex_unlock(&self->lock);
}
