#include "cli/service.h"

#include "cli/fields.h"
#include "cli/progress.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

enum {
    PATIENCE_MS = 10000,
    UNLIMITED = -1,
    FIRST_MESSAGE_MAX = 4096,
    STATUS_BAD_REQUEST = 400,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_CONFLICT = 409,
    STATUS_REFUSED_DECLARATION = 422,
};

static int connection_explain(const char *socket_path, int error, failure *why) {
    switch (-error) {
    case ENOENT:
    case ECONNREFUSED:
        return failure_set(
            why, error,
            "no service is listening at %s; start it with 'sudo isolation bootstrap', or "
            "name its socket with --socket",
            socket_path);
    case EACCES:
        return failure_set(why, error,
                           "no permission to reach %s; check the modes of the socket and of the "
                           "directories above it",
                           socket_path);
    case EPERM:
        return failure_set(why, error,
                           "whatever listens at %s is not root, so it is not the service and was "
                           "sent nothing; check --socket",
                           socket_path);
    case ETIMEDOUT:
        return failure_set(why, error,
                           "the service at %s does not answer; see its log, or restart it",
                           socket_path);
    case ECONNRESET:
        return failure_set(why, error,
                           "the service at %s hung up before its answer was complete; see its "
                           "log, then run this again",
                           socket_path);
    case EPROTO:
        return failure_set(why, error, "the answer from %s is not isolationd's; check --socket",
                           socket_path);
    case EFBIG:
        return failure_set(why, error, "the answer from %s is larger than the limit of %d MiB",
                           socket_path, HTTP_BODY_MOST >> 20);
    default:
        return failure_set(why, error, "cannot talk to the service at %s: %s", socket_path,
                           strerror(-error));
    }
}

static const char *problem_advice(int status) {
    switch (status) {
    case STATUS_FORBIDDEN:
        return "; run this as the owner, or for reports alone add the user to \"readers\" in the "
               "declaration";
    case STATUS_NOT_FOUND:
        return "; if the service is older than this program, restart it";
    default:
        return "";
    }
}

static int problem_explain(const http_response *response, failure *why) {
    json_auto_t *problem = json_from_text(response->body.data, response->body.size, 0, NULL);
    const char *detail = field_text(problem, "detail");
    auto_free char *cause = text_unescape(detail[0] ? detail : field_text(problem, "title"));
    if (!cause)
        return -ENOMEM;
    const char *advice = problem_advice(response->status);
    if (response->status == STATUS_FORBIDDEN)
        return failure_set(why, -EACCES, "permission denied (403): %s%s", cause, advice);
    if (response->status == STATUS_BAD_REQUEST || response->status == STATUS_CONFLICT)
        return failure_set(why, -EINVAL, "%s", cause);
    if (response->status == STATUS_REFUSED_DECLARATION)
        return failure_set(why, -EINVAL, "the declaration is refused, and nothing was changed: %s",
                           cause);
    return failure_set(why, -EIO, "the service answered %d%s%s%s", response->status,
                       cause[0] ? ": " : "", cause, advice);
}

int service_connect(const invocation *call, int *out, failure *why) {
    int r = http_connect(call->where.socket, PATIENCE_MS, out);
    return r < 0 ? connection_explain(call->where.socket, r, why) : 0;
}

static int service_ask(const invocation *call, const http_request *request, int timeout_ms,
                       buffer *body, failure *why) {
    auto_close int fd = -1;
    int r = service_connect(call, &fd, why);
    if (r < 0)
        return r;
    r = http_send(fd, request);
    if (r == 0 && timeout_ms == UNLIMITED)
        progress_show_until_answer(fd, call->where.socket);
    auto_response http_response response = {0};
    if (r == 0)
        r = http_receive(fd, timeout_ms, &response);
    if (r < 0)
        return connection_explain(call->where.socket, r, why);
    if (response.status / 100 != 2)
        return problem_explain(&response, why);
    *body = response.body;
    response.body = (buffer){0};
    return 0;
}

int service_work(const invocation *call, const http_request *request, buffer *body, failure *why) {
    return service_ask(call, request, UNLIMITED, body, why);
}

int service_upgrade(const invocation *call, const http_request *request, const char *protocol,
                    message *first, failure *why) {
    auto_close int fd = -1;
    int r = service_connect(call, &fd, why);
    if (r < 0)
        return r;
    if ((r = http_send_upgrade(fd, request, protocol)) == 0) {
        progress_show_until_answer(fd, call->where.socket);
        r = http_receive_upgrade(fd);
    }
    auto_response http_response response = {0};
    if (r > 0)
        r = channel_receive(fd, FIRST_MESSAGE_MAX, first);
    else if (r == 0 && (r = http_receive(fd, PATIENCE_MS, &response)) == 0)
        return problem_explain(&response, why);
    return r < 0 ? connection_explain(call->where.socket, r == -EPIPE ? -ECONNRESET : r, why) : 0;
}

static int object_ask(const invocation *call, const http_request *request, int timeout_ms,
                      json_t **out, failure *why) {
    auto_buffer buffer body = {0};
    int r = service_ask(call, request, timeout_ms, &body, why);
    if (r < 0)
        return r;
    json_error_t error;
    json_auto_t *answer = json_from_text(body.data, body.size, 0, &error);
    if (!json_is_object(answer))
        return failure_set(why, -EPROTO, "cannot read the answer from %s: %s", call->where.socket,
                           answer ? "it is no JSON object" : error.text);
    *out = json_incref(answer);
    return 0;
}

int service_work_json(const invocation *call, const http_request *request, json_t **out,
                      failure *why) {
    return object_ask(call, request, UNLIMITED, out, why);
}

int service_get(const invocation *call, const char *target, json_t **out, failure *why) {
    return object_ask(call, &(http_request){.method = "GET", .target = target}, PATIENCE_MS, out,
                      why);
}
