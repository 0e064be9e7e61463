#include "cli/http.h"

#include <ctype.h>
#include <poll.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/peer.h"

enum {
    HEAD_MOST = 16384,
    BLOCK_SIZE = 65536
};

void http_response_clear(http_response *self) {
    buffer_clear(&self->body);
}

int http_connect(const char *socket_path, int timeout_ms, int *out) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(socket_path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    stpcpy(address.sun_path, socket_path);
    // Connecting blocks while the backlog is full, for as long as sending may.
    struct timeval limit = {timeout_ms / 1000, (suseconds_t)(timeout_ms % 1000) * 1000};
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return errno == EAGAIN ? -ETIMEDOUT : last_error();
    uid_t listener;
    int r = peer_uid(fd, &listener);
    if (r < 0)
        return r;
    if (listener != 0)
        return -EPERM;
    *out = fd_take(&fd);
    return 0;
}

static int request_send(int fd, const http_request *request, const char *protocol) {
    const char *body = request->body ? request->body : "";
    auto_free char *message = text_format(
        "%s %s HTTP/1.1\r\nHost: localhost\r\nConnection: %s%s\r\n%sContent-Length: %zu\r\n\r\n%s",
        request->method, request->target, protocol ? "upgrade\r\nUpgrade: " : "close",
        protocol ? protocol : "", body[0] ? "Content-Type: application/json\r\n" : "", strlen(body),
        body);
    if (!message)
        return -ENOMEM;
    for (size_t sent = 0, size = strlen(message); sent < size;) {
        ssize_t more = send(fd, message + sent, size - sent, MSG_NOSIGNAL);
        if (more >= 0)
            sent += (size_t)more;
        else if (errno == EPIPE || errno == ECONNRESET)
            break; // a refusal may have come early, and says more than this error
        else if (errno != EINTR)
            return errno == EAGAIN ? -ETIMEDOUT : last_error();
    }
    return 0;
}

int http_send(int fd, const http_request *request) {
    return request_send(fd, request, NULL);
}

int http_send_upgrade(int fd, const http_request *request, const char *protocol) {
    return request_send(fd, request, protocol);
}

int http_wait(int fd, int timeout_ms) {
    for (;;) {
        int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms);
        if (ready >= 0)
            return ready > 0 ? 0 : -ETIMEDOUT;
        if (errno != EINTR)
            return last_error();
    }
}

static int block_receive(int fd, int timeout_ms, buffer *into) {
    int r = http_wait(fd, timeout_ms);
    if (r < 0)
        return r;
    char block[BLOCK_SIZE];
    ssize_t size = read(fd, block, sizeof block);
    if (size < 0)
        return errno == EINTR ? 0 : last_error();
    return size == 0 ? -ECONNRESET : buffer_append(into, block, (size_t)size);
}

// Leaves the head in `head` as a string, and moves what came after it to `body`.
static int head_receive(int fd, int timeout_ms, buffer *head, buffer *body) {
    while (head->size <= HEAD_MOST) {
        int r = block_receive(fd, timeout_ms, head);
        if (r < 0)
            return r;
        char *end = head->data ? strstr(head->data, "\r\n\r\n") : NULL;
        if (end) {
            end[2] = '\0';
            return buffer_append(body, end + 4, head->size - (size_t)(end + 4 - head->data));
        }
    }
    return -EPROTO;
}

static bool number_parse(const char *text, size_t *out) {
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end;
    *out = strtoul(text, &end, 10); // saturates, which is past every limit
    return *end == ' ' || *end == '\r';
}

static int head_parse(const char *head, int *status, size_t *length) {
    static const char length_field[] = "\r\nContent-Length:";
    const char *code = text_after(head, "HTTP/1.1 "), *field = strcasestr(head, length_field);
    size_t number;
    if (!code || !number_parse(code, &number) || number > 599 || !field ||
        !number_parse(field + strlen(length_field), length))
        return -EPROTO;
    *status = (int)number;
    return *length > HTTP_BODY_MOST ? -EFBIG : 0;
}

int http_receive(int fd, int timeout_ms, http_response *out) {
    auto_buffer buffer head = {0};
    size_t length = 0;
    int r = head_receive(fd, timeout_ms, &head, &out->body);
    if (r == 0)
        r = head_parse(head.data, &out->status, &length);
    while (r == 0 && out->body.size < length)
        r = block_receive(fd, timeout_ms, &out->body);
    return r == 0 && out->body.size > length ? -EPROTO : r;
}

int http_receive_upgrade(int fd) {
    static const char switching[] = "HTTP/1.1 101 ", end[] = "\r\n\r\n";
    char start[sizeof switching] = "";
    if (recv(fd, start, strlen(switching), MSG_PEEK) < 0)
        return last_error();
    if (!text_equal(start, switching))
        return 0;
    // By the byte, since reading past the head would drop the descriptors that follow it.
    for (size_t matched = 0, total = 0; end[matched]; total++) {
        char byte;
        ssize_t size = total < HEAD_MOST ? read(fd, &byte, 1) : 0;
        if (size <= 0)
            return size < 0 ? last_error() : -ECONNRESET;
        matched = byte == end[matched] ? matched + 1 : 0;
    }
    return 1;
}

int http_argument_add(buffer *target, const char *name, const char *value) {
    int r = buffer_printf(target, "&%s=", name);
    for (; r == 0 && *value; value++)
        r = buffer_printf(target, "%%%02X", (unsigned char)*value);
    return r;
}
