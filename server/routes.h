#pragma once
// The one table of what the service answers, and to whom.

#include "server/request.h"

enum {
    ROUTE_SLOW = 1,  // runs on a thread of its own
    ROUTE_SIGNS = 2, // takes ?nonce= and ?rows=all
};

typedef struct {
    const char *method, *path;
    role least;
    unsigned flags;
    route_handler *handle;
    const char *const *arguments, *const *body_keys; // all that it takes, NULL-terminated; or NULL
} route;

// The route that this caller may use. Otherwise NULL, and the request is answered if it can be.
// After a 405, `allowed` has the path's methods.
const route *routes_find(request *asked, role caller, const char *method, const char *path,
                         buffer *allowed);
// Parses the body, and checks it and the query against the route. If false it is answered likewise.
bool route_accepts(const route *self, request *asked, const buffer *body);
// Runs the handler, and answers in any case unless memory has run out.
void route_handle(const route *self, request *asked);
