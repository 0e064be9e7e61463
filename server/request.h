#pragma once
// What a route's handler is given, and how it answers.

#include "engine/base/channel.h"
#include "server/service.h"

// Each may do all that those before it may.
typedef enum {
    ROLE_STRANGER,
    ROLE_READER,
    ROLE_OWNER
} role;

role role_of(const policy *rules, uid_t uid);

typedef struct {
    service *service;
    uid_t caller;
    json_t *query;       // an object of strings, or NULL if there are none
    json_t *body;        // an object, or NULL
    const char *upgrade; // the protocol that its Upgrade header asks for, or NULL

    unsigned status; // 0 until it is answered
    const char *content_type;
    char *content;
    message handover; // what follows a 101
} request;

// Gives 0 once it has answered. After a negative errno the answer is a problem document that says
// `why`: 422 for -EINVAL, 409 for -EEXIST and -EBUSY, 503 for -ECANCELED, and otherwise 500.
typedef int route_handler(request *self, failure *why);

// Each of these answers, and gives 0 or -ENOMEM. The first two take their last argument over.
int request_answer(request *self, const char *content_type, char *content);
int request_answer_json(request *self, json_t *document);
int request_refuse(request *self, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Switches to the protocol that was asked for, sends one message of engine/base/channel.h, and
// closes the connection. It takes `fd` over, also on failure.
int request_answer_channel(request *self, int32_t code, const void *body, size_t size, int fd);
// What to do with a handler's failure.
int request_fail(request *self, int error, const failure *why);

const char *request_argument(const request *self, const char *name);
// Whether the argument is absent, or a whole number from 0 to `most`. If not it has answered.
bool request_number(request *self, const char *name, int64_t most, int64_t *value);

// For a route that signs: rows as ?rows= asks, and the answer with ?nonce= filled in.
rows *request_rows(const request *self);
int request_answer_report(request *self, report made, failure *why);
// Both, around a job of the engine's. It takes `fields` over, which may be NULL.
int request_answer_job(request *self, const engine_job *job, json_t *fields, failure *why);
