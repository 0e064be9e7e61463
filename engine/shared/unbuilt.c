// Not built yet.

#include <errno.h>

#include "engine/shared/shared.h"

void loose_refs_take(const pass_request *request) {
    (void)request;
}

void shared_stores_take(const pass_request *request) {
    (void)request;
}

void shared_stores_revert(const pass_request *request) {
    (void)request;
}

int shared_gate_main(int argc, char **argv) {
    (void)argc;
    (void)argv;
    return -1;
}

int shared_open(struct engine *host, pass_memory *memory, shared_stores **out, failure *why) {
    (void)host;
    (void)memory;
    (void)why;
    *out = NULL;
    return 0;
}

void shared_close(shared_stores *self) {
    (void)self;
}

exemption shared_exemption(shared_stores *self, const char *path) {
    (void)self;
    (void)path;
    return EXEMPT_NOT;
}
