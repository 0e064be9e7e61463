#include "server/routes/handlers.h"

int metrics_get(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}
