#pragma once
// One HTTP request on one connection to the service. Calls give 0 or a negative errno.
//
// This is not libcurl because loading that and its thirty libraries adds 3 ms to every start,
// of the 10 that a witness may take. The only server is our own, which always sends a length.

#include "engine/base/list.h"

enum {
    HTTP_BODY_MOST = 512 << 20
};

typedef struct {
    const char *method;
    const char *target; // the path and query, already encoded
    const char *body;   // JSON, or NULL
} http_request;

typedef struct {
    int status;
    buffer body;
} http_response;

void http_response_clear(http_response *self);
#define auto_response __attribute__((cleanup(http_response_clear)))

// Appends "&name=value" to a target that has a query, with any bytes percent-encoded.
int http_argument_add(buffer *target, const char *name, const char *value);

// -EPERM if whoever listens there is not root. Nothing has been sent by then.
int http_connect(const char *socket_path, int timeout_ms, int *out);
int http_send(int fd, const http_request *request);
// Waits until the answer starts to arrive, or gives -ETIMEDOUT. A negative timeout is none.
int http_wait(int fd, int timeout_ms);
// Like http_send(), but asks to switch to another protocol.
int http_send_upgrade(int fd, const http_request *request, const char *protocol);
// 1 if the answer is a 101, whose head alone is then read. 0 if it is for http_receive().
int http_receive_upgrade(int fd);
// -ECONNRESET is an answer cut short, -EPROTO one that is not ours, and -EFBIG one past the cap.
int http_receive(int fd, int timeout_ms, http_response *out);
