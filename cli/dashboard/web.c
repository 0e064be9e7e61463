// The agent can reach loopback, so every request needs the token. It travels in the query, since a
// cookie would also go to whoever listens on another port. A connection has a thread to itself.

#include "cli/dashboard/web.h"

#include <netinet/in.h>
#include <sodium.h>

#include "cli/dashboard/lobby.h"
#include "cli/dashboard/microhttpd.h"
#include "cli/dashboard/page.h"
#include "cli/dashboard/relay.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    SECRET_BYTES = 24,
    SECRET_LENGTH = 2 * SECRET_BYTES,
    CONNECTIONS_MAX = 4 * LOBBY_SIZE,
    IDLE_SECONDS = 15
};

struct web_server {
    const invocation *call;
    microhttpd mhd;
    struct MHD_Daemon *daemon;
    lobby strangers;
    atomic_bool stopping;
    char token[SECRET_LENGTH + 1];
    // Only ever in answers. By it an open page tells us from whoever takes the port after us.
    char seal[SECRET_LENGTH + 1];
    char port[sizeof "65535"];
    char *address, *html, *policy;
};

static int connection_fd(const web_server *self, struct MHD_Connection *connection) {
    return self->mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void connection_changed(void *server, struct MHD_Connection *connection, void **context,
                               enum MHD_ConnectionNotificationCode change) {
    (void)context;
    web_server *self = server;
    if (change == MHD_CONNECTION_NOTIFY_STARTED)
        lobby_enter(&self->strangers, connection_fd(self, connection));
    else
        lobby_leave(&self->strangers, connection_fd(self, connection));
}

static enum MHD_Result answer_queue(const web_server *self, struct MHD_Connection *connection,
                                    unsigned status, const char *type, const char *body,
                                    const char *seal) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Security-Policy", self->policy},
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
        {"Allow", "GET"},
        {"Dashboard-Seal", seal},
    };
    struct MHD_Response *response =
        self->mhd.create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    bool whole = true;
    for (size_t i = 0; whole && i < COUNT_OF(headers); i++)
        whole = self->mhd.add_response_header(response, headers[i][0], headers[i][1]);
    whole = whole && self->mhd.queue_response(connection, status, response);
    self->mhd.destroy_response(response);
    return whole ? MHD_YES : MHD_NO;
}

// Any other name may be a web site's, pointed at loopback.
static bool host_is_ours(const web_server *self, const char *host) {
    const char *port = text_after(host, "127.0.0.1:");
    port = port ? port : text_after(host, "localhost:");
    return port && text_equal(port, self->port);
}

// NULL for a request that may go on.
static const char *request_objection(const web_server *self, struct MHD_Connection *connection) {
    const char *host = self->mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *token =
        self->mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");
    if (!host || !host_is_ours(self, host))
        return "The dashboard answers only as 127.0.0.1 or localhost, on its own port.\n";
    if (!token || strlen(token) != SECRET_LENGTH ||
        sodium_memcmp(token, self->token, SECRET_LENGTH) != 0)
        return "Use the whole address that 'isolation dashboard' printed, with its token.\n";
    return NULL;
}

// NOLINTBEGIN(readability-non-const-parameter): the library sets the prototype
static enum MHD_Result request_answer(void *server, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *upload, size_t *upload_size, void **context) {
    // NOLINTEND(readability-non-const-parameter)
    (void)version, (void)upload, (void)upload_size, (void)context;
    web_server *self = server;
    const char *objection = request_objection(self, connection);
    if (objection)
        return answer_queue(self, connection, MHD_HTTP_FORBIDDEN, "text/plain", objection, "none");
    lobby_leave(&self->strangers, connection_fd(self, connection));
    if (!text_equal(method, "GET"))
        return answer_queue(self, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain",
                            "The dashboard is read-only.\n", self->seal);
    if (text_equal(path, "/"))
        return answer_queue(self, connection, MHD_HTTP_OK, "text/html; charset=utf-8", self->html,
                            self->seal);
    const char *after =
        self->mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "after");
    auto_response http_response answer = {0};
    if (relay_get(self->call, path, after, &self->stopping, &answer) < 0 || !answer.body.data)
        return MHD_NO;
    return answer_queue(self, connection, (unsigned)answer.status, "application/json",
                        answer.body.data, self->seal);
}

// Gives the socket, and sets `port` to the one that it got.
static int loopback_listen(uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto_close int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return last_error();
    *port = ntohs(address.sin_port);
    return fd_take(&fd);
}

static void secret_make(char text[SECRET_LENGTH + 1]) {
    unsigned char bytes[SECRET_BYTES];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(text, SECRET_LENGTH + 1, bytes, sizeof bytes);
}

static int content_prepare(web_server *self, uint16_t port) {
    if (sodium_init() < 0)
        return -EIO;
    secret_make(self->token);
    secret_make(self->seal);
    (void)snprintf(self->port, sizeof self->port, "%u", port);
    self->address = text_format("http://127.0.0.1:%u/?token=%s", port, self->token);
    self->html = page_html();
    self->policy = page_policy();
    return self->address && self->html && self->policy ? 0 : -ENOMEM;
}

int web_start(const invocation *call, uint16_t port, web_server **out, failure *why) {
    auto_web web_server *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (web_server){call, .strangers.lock = PTHREAD_MUTEX_INITIALIZER};
    auto_close int listener = loopback_listen(&port);
    if (listener < 0)
        return failure_set(why, listener, "cannot listen on 127.0.0.1:%u: %s; try another --port",
                           port, strerror(-listener));
    int r = microhttpd_load(&self->mhd, why);
    if (r < 0 || (r = content_prepare(self, port)) < 0)
        return r;
    self->daemon = self->mhd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        request_answer, self, MHD_OPTION_LISTEN_SOCKET, fd_take(&listener),
        MHD_OPTION_NOTIFY_CONNECTION, connection_changed, self, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    if (!self->daemon)
        return failure_set(why, -EIO, "cannot start the HTTP server");
    *out = pointer_take(&self);
    return 0;
}

void web_stop(web_server **self) {
    auto_free web_server *server = pointer_take(self);
    if (!server)
        return;
    server->stopping = true;
    if (server->daemon)
        server->mhd.stop_daemon(server->daemon);
    free(server->address);
    free(server->html);
    free(server->policy);
}

const char *web_address(const web_server *self) {
    return self->address;
}
