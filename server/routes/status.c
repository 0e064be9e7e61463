// The routes that answer from memory.

#include "server/routes/status.h"

#include <string.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/json_text.h"

extern const char embedded_openapi[];

json_t *status_new(service *shared) {
    auto_policy policy *rules = engine_policy(shared->engine);
    engine_state state = engine_observe(shared->engine);
    json_t *running = state.running ? json_pack("{ss sI}", "kind", state.running, "entries",
                                                (json_int_t)state.entries)
                                    : json_null();
    json_auto_t *status = json_pack("{sb so so so so so}", "applied", state.applied, "running",
                                    running, "last", signer_latest(shared->signer), "guard",
                                    guard_health(engine_guard(shared->engine)), "intrusions",
                                    intrusions_json(engine_intrusions(shared->engine)), "log",
                                    event_log_head(engine_log(shared->engine)));
    return host_describe(status, rules) < 0 ? NULL : json_incref(status);
}

// Building it takes several times as long as sending it, so callers within a millisecond share
// one. Only the connection thread comes here.
int status_get(request *self, failure *why) {
    (void)why;
    service *shared = self->service;
    int64_t now = clock_now(CLOCK_MONOTONIC);
    size_t reports = signer_count(shared->signer);
    if (!shared->status.text || now - shared->status.at > MILLISECOND ||
        reports != shared->status.reports) {
        json_auto_t *status = status_new(shared);
        free(shared->status.text);
        shared->status.text = json_to_text(status, JSON_COMPACT);
        shared->status.at = now;
        shared->status.reports = reports;
    }
    return request_answer(self, "application/json",
                          shared->status.text ? strdup(shared->status.text) : NULL);
}

int openapi_get(request *self, failure *why) {
    (void)why;
    return request_answer(self, "application/json", strdup(embedded_openapi));
}
