#include "engine/base/channel.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "engine/base/cleanup.h"
#include "engine/platform/traits.h"

typedef struct {
    int32_t code;
    uint32_t size;
} header;

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(CHANNEL_FDS_MAX * sizeof(int))];
} descriptor_room;

int channel_limit(int socket, int seconds) {
    const struct timeval patience = {.tv_sec = seconds};
    if (setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0)
        return last_error();
    return 0;
}

static int transfer_error(void) {
    return errno == EAGAIN ? -ETIMEDOUT : last_error();
}

static void parts_advance(struct msghdr *packet, size_t size) {
    while (packet->msg_iovlen > 0 && size >= packet->msg_iov->iov_len) {
        size -= packet->msg_iov++->iov_len;
        packet->msg_iovlen--;
    }
    if (packet->msg_iovlen > 0) {
        packet->msg_iov->iov_base = (char *)packet->msg_iov->iov_base + size;
        packet->msg_iov->iov_len -= size;
    }
}

int channel_send(int socket, int32_t code, const void *body, size_t size, const int *fds,
                 size_t fd_count) {
    if (size > UINT32_MAX || fd_count > CHANNEL_FDS_MAX)
        return -EMSGSIZE;
    header head = {code, (uint32_t)size};
    struct iovec parts[] = {{&head, sizeof head}, {(void *)body, size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
    descriptor_room room = {.bytes = {0}};
    if (fd_count > 0) {
        packet.msg_control = &room;
        packet.msg_controllen = (socklen_t)CMSG_SPACE(fd_count * sizeof *fds);
        room.alignment.cmsg_len = (socklen_t)CMSG_LEN(fd_count * sizeof *fds);
        room.alignment.cmsg_level = SOL_SOCKET;
        room.alignment.cmsg_type = SCM_RIGHTS;
        memcpy(room.bytes + CMSG_LEN(0), fds, fd_count * sizeof *fds);
    }
    while (packet.msg_iovlen > 0) {
        ssize_t sent = sendmsg(socket, &packet, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return transfer_error();
        packet.msg_control = NULL;
        packet.msg_controllen = 0;
        parts_advance(&packet, (size_t)sent);
    }
    return 0;
}

// Descriptors come with a message's first bytes; the kernel closes any that come later.
static int bytes_receive(int socket, void *bytes, size_t size, message *out) {
    struct iovec part = {bytes, size};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = size > 0};
    descriptor_room room;
    while (packet.msg_iovlen > 0) {
        packet.msg_control = out ? &room : NULL;
        packet.msg_controllen = out ? sizeof room : 0;
        ssize_t received = recvmsg(socket, &packet, RECEIVE_CLOSE_ON_EXEC);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return received == 0 ? -EPIPE : transfer_error();
        const struct cmsghdr *control = CMSG_FIRSTHDR(&packet);
        if (out && control && control->cmsg_type == SCM_RIGHTS) {
            // macOS gives the length that a truncated list had.
            size_t count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
            out->fd_count = count < CHANNEL_FDS_MAX ? count : CHANNEL_FDS_MAX;
            memcpy(out->fds, room.bytes + CMSG_LEN(0), out->fd_count * sizeof(int));
        }
        if (packet.msg_flags & MSG_CTRUNC)
            return -EMFILE;
        out = NULL;
        parts_advance(&packet, (size_t)received);
    }
    return 0;
}

int channel_receive(int socket, size_t limit, message *out) {
    *out = (message){0};
    header head;
    int r = bytes_receive(socket, &head, sizeof head, out);
    if (r == 0 && head.size > limit)
        r = -EMSGSIZE;
    if (r == 0)
        r = array_reserve(&out->body.data, &out->body.capacity, (size_t)head.size + 1, 1);
    if (r == 0)
        r = bytes_receive(socket, out->body.data, head.size, NULL);
    if (r < 0) {
        message_clear(out);
        return r;
    }
    out->code = head.code;
    out->body.data[out->body.size = head.size] = '\0';
    return 0;
}

void message_clear(message *self) {
    while (self->fd_count > 0)
        fd_release(&self->fds[--self->fd_count]);
    buffer_clear(&self->body);
}
