#include "server/routes/handlers.h"

const char *const scan_keys[] = {NULL};

int scan_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}
