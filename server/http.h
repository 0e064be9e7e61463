#pragma once
// libmicrohttpd, from a connection to a route and back.

#include "server/service.h"

typedef struct http_server http_server;

// Takes the listening socket over.
int http_start(service *shared, int listener, http_server **out, failure *why);
// Waits for the slow routes that are running, so cancel the engine first.
void http_stop(http_server *self);
