// One thread serves every connection. A slow route gets a thread of its own, and its connection
// is suspended meanwhile.

#include "server/http.h"

#include <microhttpd.h>
#include <sys/socket.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/platform/peer.h"
#include "server/quota.h"
#include "server/routes.h"

enum {
    BODY_MAX = 4 << 20,
    DROPPED_MAX = 4 * BODY_MAX,
    CONNECTIONS_MAX = 8192,
    CONNECTIONS_PER_USER = 256,
    CONNECTIONS_PER_STRANGER = 8,
    JOBS_PER_USER = 64,
    IDLE_SECONDS = 60,
    STRANGER_IDLE_SECONDS = 2,
};

struct http_server {
    service *service;
    struct MHD_Daemon *daemon;
    quota connections, strangers, jobs;
    atomic_bool stopping;
};

// A connection, and the request that it is on.
typedef struct {
    http_server *server;
    struct MHD_Connection *connection;
    quota *counted_in;
    uid_t uid;

    const route *route; // NULL once the request is refused or handled
    request request;
    buffer body, allowed;
    size_t received;
    bool bad_query;
} client;

static role client_role(const http_server *server, uid_t uid) {
    auto_policy policy *rules = engine_policy(server->service->engine);
    return role_of(rules, uid);
}

// Written by hand, since libmicrohttpd answers only once a request has come.
static void excess_refuse(int fd, uid_t uid, unsigned most) {
    request refusal = {0};
    auto_buffer buffer answer = {0};
    if (request_refuse(&refusal, MHD_HTTP_TOO_MANY_REQUESTS,
                       "uid %u may hold at most %u connections; close some", uid, most) == 0 &&
        buffer_printf(&answer,
                      "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: %s\r\n"
                      "Content-Length: %zu\r\n\r\n%s",
                      refusal.status, MHD_get_reason_phrase_for(refusal.status),
                      refusal.content_type, strlen(refusal.content), refusal.content) == 0)
        (void)send(fd, answer.data, answer.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    free(refusal.content);
}

static client *client_admit(http_server *server, struct MHD_Connection *connection) {
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    client *self = calloc(1, sizeof *self);
    if (self && peer_uid(fd, &self->uid) == 0) {
        bool stranger = client_role(server, self->uid) == ROLE_STRANGER;
        self->server = server;
        self->connection = connection;
        self->counted_in = stranger ? &server->strangers : &server->connections;
        if (stranger)
            MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                      (unsigned)STRANGER_IDLE_SECONDS);
        unsigned most = stranger ? CONNECTIONS_PER_STRANGER : CONNECTIONS_PER_USER;
        if (quota_take(self->counted_in, self->uid, most))
            return self;
        excess_refuse(fd, self->uid, most);
    }
    free(self);
    shutdown(fd, SHUT_RDWR);
    return NULL;
}

static void request_forget(client *self) {
    json_decref(self->request.query);
    json_decref(self->request.body);
    free(self->request.content);
    message_clear(&self->request.handover);
    self->request = (request){self->server->service, .caller = self->uid};
    buffer_clear(&self->body);
    buffer_clear(&self->allowed);
    self->received = 0;
    self->bad_query = false;
}

static void connection_changed(void *server, struct MHD_Connection *connection, void **context,
                               enum MHD_ConnectionNotificationCode change) {
    client *self = *context;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = client_admit(server, connection);
    } else if (self) {
        request_forget(self);
        quota_return(self->counted_in, self->uid);
        free(self);
    }
}

static enum MHD_Result argument_add(void *context, enum MHD_ValueKind kind, const char *key,
                                    size_t key_size, const char *value, size_t value_size) {
    (void)kind;
    client *self = context;
    json_t **query = &self->request.query;
    if (!*query)
        *query = json_object();
    // The bytes stay as they are, since a path need not be UTF-8.
    self->bad_query =
        strlen(key) != key_size || (value && strlen(value) != value_size) ||
        json_object_get(*query, key) ||
        json_object_set_new_nocheck(*query, key, json_string_nocheck(value ? value : "")) < 0;
    return self->bad_query ? MHD_NO : MHD_YES;
}

// False if memory ran out.
static bool request_begin(client *self, const char *method, const char *path) {
    request_forget(self);
    self->route = routes_find(&self->request, client_role(self->server, self->uid), method, path,
                              &self->allowed);
    if (!self->route)
        return self->request.status != 0;
    self->request.upgrade =
        MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_UPGRADE);
    MHD_get_connection_values_n(self->connection, MHD_GET_ARGUMENT_KIND, argument_add, self);
    if (!self->bad_query)
        return true;
    self->route = NULL;
    return request_refuse(&self->request, MHD_HTTP_BAD_REQUEST,
                          "an argument is given twice, or holds a NUL") == 0;
}

// Unless the request is refused already.
static bool body_refuse(client *self) {
    return !pointer_take(&self->route) ||
           request_refuse(&self->request, 413, "the body is longer than %d bytes", BODY_MAX) == 0;
}

// A refused request's body is read and dropped, so that its sender gets to see the answer.
static bool body_take(client *self, const char *bytes, size_t size) {
    if ((self->received += size) > BODY_MAX)
        return self->received <= DROPPED_MAX && body_refuse(self);
    return !self->route || buffer_append(&self->body, bytes, size) == 0;
}

static bool body_is_too_long_to_drop(const client *self) {
    const char *length = MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND,
                                                     MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length && strtoull(length, NULL, 10) > DROPPED_MAX;
}

// The socket does not block. If it is full, its other end finds it closed.
static void handover_send(void *context, struct MHD_Connection *connection, void *begun,
                          const char *early, size_t early_size, MHD_socket socket,
                          struct MHD_UpgradeResponseHandle *upgraded) {
    (void)connection;
    (void)begun;
    (void)early;
    (void)early_size;
    message *handover = context;
    (void)channel_send(socket, handover->code, handover->body.data, handover->body.size,
                       handover->fds, handover->fd_count);
    message_clear(handover);
    MHD_upgrade_action(upgraded, MHD_UPGRADE_ACTION_CLOSE);
}

static enum MHD_Result upgrade_queue(client *self) {
    request *asked = &self->request;
    struct MHD_Response *response =
        MHD_create_response_for_upgrade(handover_send, &asked->handover);
    if (!response)
        return MHD_NO;
    bool queued = MHD_add_response_header(response, MHD_HTTP_HEADER_UPGRADE, asked->upgrade) &&
                  MHD_queue_response(self->connection, asked->status, response);
    MHD_destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer_queue(client *self) {
    request *asked = &self->request;
    if (asked->status == MHD_HTTP_SWITCHING_PROTOCOLS)
        return upgrade_queue(self);
    struct MHD_Response *response =
        asked->content ? MHD_create_response_from_buffer(strlen(asked->content), asked->content,
                                                         MHD_RESPMEM_MUST_FREE)
                       : NULL;
    if (!response)
        return MHD_NO;
    asked->content = NULL;
    bool queued =
        MHD_add_response_header(response, "Content-Type", asked->content_type) &&
        (asked->status != 405 || MHD_add_response_header(response, "Allow", self->allowed.data)) &&
        MHD_queue_response(self->connection, asked->status, response);
    MHD_destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

static void *job_run(void *argument) {
    client *self = argument;
    quota *jobs = &self->server->jobs;
    uid_t uid = self->uid;
    route_handle(pointer_take(&self->route), &self->request);
    MHD_resume_connection(self->connection);
    quota_return(jobs, uid);
    return NULL;
}

static enum MHD_Result job_start(client *self) {
    http_server *server = self->server;
    // Counted before `stopping` is read, so that http_stop() cannot miss it.
    bool granted = quota_take(&server->jobs, self->uid, JOBS_PER_USER);
    if (granted && !server->stopping) {
        MHD_suspend_connection(self->connection);
        pthread_t id;
        if (pthread_create(&id, NULL, job_run, self) == 0) {
            pthread_detach(id);
            return MHD_YES;
        }
        self->route = NULL;
        (void)request_refuse(&self->request, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot start a thread");
        MHD_resume_connection(self->connection);
        quota_return(&server->jobs, self->uid);
        return MHD_YES;
    }
    if (granted) {
        quota_return(&server->jobs, self->uid);
        (void)request_refuse(&self->request, MHD_HTTP_SERVICE_UNAVAILABLE,
                             "the service is stopping");
    } else {
        (void)request_refuse(&self->request, MHD_HTTP_TOO_MANY_REQUESTS,
                             "you have %d requests waiting already", JOBS_PER_USER);
    }
    return answer_queue(self);
}

// Called with the head, with each part of the body, at its end, and again after a suspension.
// An answer on the first call would close the connection.
static enum MHD_Result request_continue(void *server, struct MHD_Connection *connection,
                                        const char *path, const char *method, const char *version,
                                        const char *upload, size_t *upload_size, void **begun) {
    (void)server;
    (void)version;
    client *self =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!self)
        return MHD_NO;
    if (!*begun) {
        *begun = self;
        if (!request_begin(self, method, path))
            return MHD_NO;
        return !body_is_too_long_to_drop(self) ? MHD_YES
               : body_refuse(self)             ? answer_queue(self)
                                               : MHD_NO;
    }
    if (*upload_size > 0) {
        bool taken = body_take(self, upload, *upload_size);
        *upload_size = 0;
        return taken ? MHD_YES : MHD_NO;
    }
    if (self->route && route_accepts(self->route, &self->request, &self->body)) {
        if (self->route->flags & ROUTE_SLOW)
            return job_start(self);
        route_handle(self->route, &self->request);
    }
    return answer_queue(self);
}

int http_start(service *shared, int listener, http_server **out, failure *why) {
    http_server *self = malloc(sizeof *self);
    if (!self) {
        close(listener);
        return failure_set(why, -ENOMEM, "out of memory");
    }
    const quota empty = {.lock = PTHREAD_MUTEX_INITIALIZER};
    *self = (http_server){shared, .connections = empty, .strangers = empty, .jobs = empty};
    self->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE, 0, NULL, NULL,
        request_continue, self, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_CONNECTION,
        connection_changed, self, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!self->daemon) {
        free(self);
        return failure_set(why, -EIO, "cannot start the HTTP server");
    }
    *out = self;
    return 0;
}

void http_stop(http_server *self) {
    // libmicrohttpd aborts if it is stopped with a connection suspended.
    self->stopping = true;
    bool waited = false;
    for (; quota_total(&self->jobs) > 0; waited = true)
        clock_pause(MILLISECOND);
    if (waited) // for their answers to leave
        clock_pause(20 * MILLISECOND);
    MHD_stop_daemon(self->daemon);
    free(self);
}
