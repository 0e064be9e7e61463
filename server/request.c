#include "server/request.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/log.h"
#include "engine/base/text.h"

role role_of(const policy *rules, uid_t uid) {
    if (uid == 0 || uid == rules->owner.uid)
        return ROLE_OWNER;
    for (size_t i = 0; i < rules->readers.count; i++) {
        if (uid == rules->reader_uids[i])
            return ROLE_READER;
    }
    return ROLE_STRANGER;
}

static int answer_set(request *self, unsigned status, const char *content_type, char *content) {
    if (!content)
        return -ENOMEM;
    free(self->content);
    self->status = status;
    self->content_type = content_type;
    self->content = content;
    return 0;
}

int request_answer(request *self, const char *content_type, char *content) {
    return answer_set(self, MHD_HTTP_OK, content_type, content);
}

int request_answer_json(request *self, json_t *document) {
    json_auto_t *owned = document;
    return request_answer(self, "application/json", json_to_text(owned, JSON_COMPACT));
}

int request_refuse(request *self, unsigned status, const char *format, ...) {
    char detail[sizeof(failure)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    json_auto_t *problem = json_pack("{ss ss si so}", "type", "about:blank", "title",
                                     MHD_get_reason_phrase_for(status), "status", (int)status,
                                     "detail", text_json(detail));
    return answer_set(self, status, "application/problem+json",
                      json_to_text(problem, JSON_COMPACT));
}

int request_answer_channel(request *self, int32_t code, const void *body, size_t size, int fd) {
    self->handover = (message){code, .fds = {fd}, .fd_count = 1};
    int r = buffer_append(&self->handover.body, body, size);
    if (r < 0)
        message_clear(&self->handover);
    else
        self->status = MHD_HTTP_SWITCHING_PROTOCOLS;
    return r;
}

int request_fail(request *self, int error, const failure *why) {
    const char *detail = why->text[0] ? why->text : strerror(-error);
    switch (error) {
    case -EINVAL:
        return request_refuse(self, 422, "%s", detail);
    case -EEXIST:
    case -EBUSY:
        return request_refuse(self, MHD_HTTP_CONFLICT, "%s", detail);
    case -ECANCELED:
        return request_refuse(self, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", detail);
    default:
        log_line("%s", detail);
        return request_refuse(self, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", detail);
    }
}

const char *request_argument(const request *self, const char *name) {
    return json_string_value(json_object_get(self->query, name));
}

bool request_number(request *self, const char *name, int64_t most, int64_t *value) {
    const char *text = request_argument(self, name);
    if (!text)
        return true;
    bool digits = text[0] && !text[strspn(text, "0123456789")];
    if (digits && (*value = strtoimax(text, NULL, 10)) <= most)
        return true;
    (void)request_refuse(self, MHD_HTTP_BAD_REQUEST, "%s must be a whole number from 0 to %" PRId64,
                         name, most);
    return false;
}

rows *request_rows(const request *self) {
    return rows_new(request_argument(self, "rows") != NULL);
}

int request_answer_report(request *self, report made, failure *why) {
    made.nonce = request_argument(self, "nonce");
    json_auto_t *fields =
        json_pack("{so}", "log", event_log_head(engine_log(self->service->engine)));
    if (!fields || (made.fields && json_object_update(fields, made.fields) < 0))
        return -ENOMEM;
    made.fields = fields;
    char *envelope;
    int r = signer_sign(self->service->signer, &made, &envelope, why);
    return r < 0 ? r : request_answer(self, "application/json", envelope);
}

int request_answer_job(request *self, const engine_job *job, json_t *fields, failure *why) {
    json_auto_t *owned = fields;
    auto_policy policy *used = NULL;
    rows *found = request_rows(self);
    int r = found ? engine_run(self->service->engine, job, found, &used, why) : -ENOMEM;
    if (r == 0)
        r = request_answer_report(
            self, (report){job_kind_name(job->kind), NULL, used, found, .fields = owned}, why);
    rows_free(found);
    return r;
}
