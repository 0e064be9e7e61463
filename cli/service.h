#pragma once
// Asking the service. Every failure, a problem document included, is put into words in `why`.

#include <jansson.h>

#include "cli/command.h"
#include "cli/http.h"
#include "engine/base/channel.h"

// A connection to a service that is root's.
int service_connect(const invocation *call, int *out, failure *why);
// Work that takes as long as it takes, with progress on a terminal. `body` must start empty.
int service_work(const invocation *call, const http_request *request, buffer *body, failure *why);
// Work that ends in a switch to `protocol`, and in its first message.
int service_upgrade(const invocation *call, const http_request *request, const char *protocol,
                    message *first, failure *why);
// Like service_work(), for an answer that is a JSON object.
int service_work_json(const invocation *call, const http_request *request, json_t **out,
                      failure *why);
// GETs a JSON object that the service has at hand.
int service_get(const invocation *call, const char *target, json_t **out, failure *why);
