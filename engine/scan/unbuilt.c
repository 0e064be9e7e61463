// Not built yet.

#include <errno.h>

#include "engine/scan/content.h"

int content_serve(const work *request, buffer *reply) {
    (void)request;
    (void)reply;
    return -ENOSYS;
}

int scan_serve(const work *request, buffer *reply) {
    (void)request;
    (void)reply;
    return -ENOSYS;
}
