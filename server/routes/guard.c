// The guard and its log.

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "server/routes/handlers.h"

enum {
    WAIT_SECONDS = 120,
    WAIT_SECONDS_MAX = 24 * 60 * 60
};

int guard_get(request *self, failure *why) {
    return request_answer_job(self, &(engine_job){.kind = JOB_GUARD_CHECK}, NULL, why);
}

int guard_post(request *self, failure *why) {
    return request_answer_job(self, &(engine_job){.kind = JOB_GUARD_RUN}, NULL, why);
}

int guard_wait_get(request *self, failure *why) {
    const char *path = request_argument(self, "path");
    int64_t seconds = WAIT_SECONDS;
    if (!request_number(self, "timeout", WAIT_SECONDS_MAX, &seconds))
        return 0;
    if (path && path[0] != '/')
        return request_refuse(self, 400, "path must be absolute");
    engine *host = self->service->engine;
    int pending = guard_wait(engine_guard(host), path, seconds * SECOND);
    if (pending < 0)
        return failure_set(why, -EBUSY, "the guard is not running; %s",
                           engine_observe(host).applied ? "'isolation guard check' says why"
                                                        : "it starts with 'isolation apply'");
    return request_answer_json(self, json_pack("{si}", "pending", pending));
}

int log_get(request *self, failure *why) {
    (void)why;
    int64_t after = 0, limit = EVENTS_KEPT;
    if (!request_number(self, "after", INT64_MAX / 2, &after) ||
        !request_number(self, "limit", INT64_MAX / 2, &limit))
        return 0;
    return request_answer_json(self,
                               event_log_read(engine_log(self->service->engine), after, limit));
}
