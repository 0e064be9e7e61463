#include "engine/worker/worker.h"

#include <signal.h>

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"

#define WORKER_OPTION "--worker"

enum {
    ANSWER_SECONDS = 300
};

struct worker {
    pid_t pid;
    int socket;
    worker *next;
};

int worker_limit(worker *self, int seconds) {
    return channel_limit(self->socket, seconds);
}

int worker_start(const char *user, worker **out) {
    auto_free worker *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    auto_close int ours = -1, theirs = -1;
    int r = process_socket_pair(&ours, &theirs);
    if (r < 0)
        return r;
    self->socket = ours;
    if ((r = worker_limit(self, ANSWER_SECONDS)) < 0)
        return r;
    // It starts as root and changes its identity itself. The kernel then lets no other process of
    // that user trace it, so the agent cannot answer in its prober's place.
    const char *argv[] = {process_self(), WORKER_OPTION, user, NULL};
    r = command_start(&(command){.argv = argv, .input = theirs, .errors = STDERR_FILENO},
                      &self->pid);
    if (r < 0)
        return r;
    self->socket = fd_take(&ours);
    *out = pointer_take(&self);
    return 0;
}

int worker_call(worker *self, const work *request, buffer *reply) {
    auto_message message answer = {0};
    int r = channel_send(self->socket, (int32_t)request->kind, request->bytes, request->size,
                         request->fds, request->fd_count);
    if (r < 0 || (r = channel_receive(self->socket, WORK_MESSAGE_MAX, &answer)) < 0) {
        fd_release(&self->socket);
        return r;
    }
    buffer_clear(reply);
    *reply = answer.body;
    answer.body = (buffer){0};
    return answer.code > 0 ? -EPROTO : answer.code;
}

void worker_stop(worker *self) {
    if (!self)
        return;
    fd_release(&self->socket);
    kill(self->pid, SIGKILL);
    (void)command_wait(self->pid);
    free(self);
}

static worker *pool_take(worker_pool *self, size_t kept) {
    pthread_mutex_lock(&self->lock);
    worker **link = &self->idle;
    while (*link && kept-- > 0)
        link = &(*link)->next;
    worker *taken = *link;
    if (taken)
        *link = taken->next;
    pthread_mutex_unlock(&self->lock);
    return taken;
}

int worker_pool_call(worker_pool *self, const work *request, buffer *reply) {
    for (;;) {
        worker *taken = pool_take(self, 0);
        bool was_idle = taken;
        int r = taken ? 0 : worker_start("nobody", &taken);
        if (r < 0)
            return r;
        r = worker_call(taken, request, reply);
        if (taken->socket >= 0) {
            pthread_mutex_lock(&self->lock);
            taken->next = self->idle;
            self->idle = taken;
            pthread_mutex_unlock(&self->lock);
            return r;
        }
        worker_stop(taken);
        // One that died while it was idle says nothing about this request.
        if (!was_idle || r != -EPIPE)
            return r;
    }
}

void worker_pool_trim(worker_pool *self, size_t kept) {
    for (worker *taken; (taken = pool_take(self, kept));)
        worker_stop(taken);
}

static int request_serve(work_handler *const handlers[WORK_KIND_COUNT]) {
    auto_message message request = {0};
    int r = channel_receive(STDIN_FILENO, WORK_MESSAGE_MAX, &request);
    if (r < 0)
        return r;
    if (request.code < 0 || request.code >= WORK_KIND_COUNT)
        return -EPROTO;
    auto_buffer buffer reply = {0};
    r = handlers[request.code](&(work){(work_kind)request.code, request.body.data,
                                       request.body.size, request.fds, request.fd_count},
                               &reply);
    return channel_send(STDIN_FILENO, r, reply.data, reply.size, NULL, 0);
}

int worker_main(int argc, char **argv, work_handler *const handlers[WORK_KIND_COUNT]) {
    if (argc != 3 || !text_equal(argv[1], WORKER_OPTION))
        return -1;
    auto_account account user = {0};
    int r = account_by_name(argv[2], &user);
    if (r == 0 && (r = process_become(&user)) == 0)
        r = process_curb_privilege();
    (void)signal(SIGPIPE, SIG_IGN);
    while (r == 0)
        r = request_serve(handlers);
    if (r == -EPIPE || r == -ECONNRESET)
        return 0;
    log_line("worker for %s: %s", argv[2], strerror(-r));
    return 1;
}
