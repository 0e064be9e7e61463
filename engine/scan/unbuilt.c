// Not built yet.

#include <errno.h>

#include "engine/scan/content.h"

int scan_serve(const work *request, buffer *reply) {
    (void)request;
    (void)reply;
    return -ENOSYS;
}
