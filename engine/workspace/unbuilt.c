// Not built yet.

#include <errno.h>

#include "engine/workspace/workspace.h"

void lanes_take(const pass_request *request) {
    (void)request;
}
