#include "engine/platform/peer.h"

#include <sys/socket.h>

#include "engine/base/cleanup.h"

int peer_uid(int socket, uid_t *out) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return last_error();
    *out = peer.uid;
    return 0;
}
