#pragma once
// libmicrohttpd, loaded when it is wanted. Linked in, it and GnuTLS would add a millisecond to the
// start of every other command.

#include <microhttpd.h>

#include "engine/base/failure.h"

#define MICROHTTPD_FUNCTIONS(X)    \
    X(add_response_header)         \
    X(create_response_from_buffer) \
    X(destroy_response)            \
    X(get_connection_info)         \
    X(lookup_connection_value)     \
    X(queue_response)              \
    X(start_daemon)                \
    X(stop_daemon)

#define MICROHTTPD_MEMBER(name) __typeof__(MHD_##name) *name;
typedef struct {
    MICROHTTPD_FUNCTIONS(MICROHTTPD_MEMBER)
} microhttpd;

// It stays loaded until the process ends.
int microhttpd_load(microhttpd *out, failure *why);
