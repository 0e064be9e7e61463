#pragma once
// The dashboard's HTTP server, on 127.0.0.1.

#include "cli/command.h"

typedef struct web_server web_server;

// Port 0 is any free one. `call` must outlive the server.
int web_start(const invocation *call, uint16_t port, web_server **out, failure *why);
void web_stop(web_server **self);
#define auto_web __attribute__((cleanup(web_stop)))

// With the token in it: never to be given to a program as an argument.
const char *web_address(const web_server *self);
