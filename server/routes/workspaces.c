#include "server/routes/handlers.h"

int workspaces_get(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_open_keys[] = {NULL};

int workspace_open_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_diff_keys[] = {NULL};

int workspace_diff_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_sync_keys[] = {NULL};

int workspace_sync_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_park_keys[] = {NULL};

int workspace_park_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_accept_keys[] = {NULL};

int workspace_accept_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

const char *const workspace_close_keys[] = {NULL};

int workspace_close_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}
