#include "server/routes/handlers.h"

const char *const run_keys[] = {NULL};

int run_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}
