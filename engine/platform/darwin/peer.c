#include "engine/platform/peer.h"

#include "engine/base/cleanup.h"

int peer_uid(int socket, uid_t *out) {
    gid_t gid;
    return getpeereid(socket, out, &gid) < 0 ? last_error() : 0;
}
