#include "cli/dashboard/relay.h"

#include <microhttpd.h>

#include "attest/verify.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

enum {
    GLANCE_MS = 250,
    PATIENCE_MS = 10000,
    WORK_PATIENCE_MS = 60 * 60 * 1000
};

// Takes `document` over.
static int answer_replace(http_response *self, int status, json_t *document) {
    auto_free char *text = json_to_text(document, JSON_COMPACT);
    json_decref(document);
    buffer_clear(&self->body);
    self->status = status;
    return text ? buffer_append(&self->body, text, strlen(text)) : -ENOMEM;
}

static int answer_refuse(http_response *self, int status, const char *detail) {
    return answer_replace(self, status, json_pack("{so}", "detail", text_json(detail)));
}

static int service_relay(const invocation *call, const char *target, const atomic_bool *stopping,
                         http_response *out, failure *why) {
    auto_close int fd = -1;
    int r = service_connect(call, &fd, why);
    if (r < 0)
        return r;
    r = http_send(fd, &(http_request){.method = "GET", .target = target});
    int left = text_equal(target, "/status") ? PATIENCE_MS : WORK_PATIENCE_MS;
    if (r == 0) {
        while ((r = http_wait(fd, GLANCE_MS)) == -ETIMEDOUT && !*stopping && left > 0)
            left -= GLANCE_MS;
    }
    if (r < 0 || (r = http_receive(fd, PATIENCE_MS, out)) < 0)
        return failure_set(why, r, "no answer from the service at %s: %s", call->where.socket,
                           strerror(-r));
    return 0;
}

int relay_get(const invocation *call, const char *path, const char *after,
              const atomic_bool *stopping, http_response *out) {
    if (!TEXT_IS_ONE_OF(path, "/status", "/witness", "/workspaces", "/log"))
        return answer_refuse(out, MHD_HTTP_NOT_FOUND, "there is no such page");
    auto_buffer buffer target = {0};
    if (buffer_printf(&target, "%s%s", path, after ? "?" : "") < 0 ||
        (after && http_argument_add(&target, "after", after) < 0))
        return -ENOMEM;
    failure why;
    if (service_relay(call, target.data, stopping, out, &why) < 0)
        return answer_refuse(out, MHD_HTTP_BAD_GATEWAY, why.text);
    if (out->status != MHD_HTTP_OK || !text_equal(path, "/witness"))
        return 0;
    json_t *predicate = attest_predicate_unverified(out->body.data, out->body.size);
    return predicate ? answer_replace(out, MHD_HTTP_OK, predicate)
                     : answer_refuse(out, MHD_HTTP_BAD_GATEWAY, "cannot read the witness");
}
