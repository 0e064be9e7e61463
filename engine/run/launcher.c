// Starting this program anew takes longer than all the rest of a run. So it is done once, for a
// launcher, which forks a keeper for each order. It ends when the service does; keepers go on.

#include <pthread.h>
#include <signal.h>

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"
#include "engine/claude/claude.h"
#include "engine/platform/process.h"
#include "engine/run/keeper.h"

#define LAUNCHER_OPTION "--keeper"

enum {
    ORDER_MAX = 16 << 20
};

static struct {
    pthread_mutex_t lock;
    pid_t pid;
    int socket;
} launcher = {PTHREAD_MUTEX_INITIALIZER, 0, -1};

static int launcher_start(void) {
    auto_close int ours = -1, theirs = -1;
    int r = process_socket_pair(&ours, &theirs);
    const char *argv[] = {process_self(), LAUNCHER_OPTION, NULL};
    if (r == 0 &&
        (r = command_start(&(command){.argv = argv, .input = theirs}, &launcher.pid)) == 0)
        launcher.socket = fd_take(&ours);
    return r;
}

static int launcher_send(const buffer *order, const int *fds, size_t fd_count) {
    int r = launcher.socket < 0 ? launcher_start() : 0;
    if (r == 0 &&
        (r = channel_send(launcher.socket, 0, order->data, order->size, fds, fd_count)) < 0) {
        fd_release(&launcher.socket);
        kill(launcher.pid, SIGKILL);
        (void)command_wait(launcher.pid);
    }
    return r;
}

int run_launch(const run_order *order, int record, int *channel) {
    auto_buffer buffer bytes = {0};
    auto_close int ours = -1, theirs = -1;
    int r = run_order_encode(order, &bytes);
    if (r < 0 || (r = process_socket_pair(&ours, &theirs)) < 0)
        return r;
    if (bytes.size > ORDER_MAX)
        return -E2BIG;
    const int fds[] = {theirs, record};
    size_t fd_count = record < 0 ? 1 : 2;
    pthread_mutex_lock(&launcher.lock);
    r = launcher_send(&bytes, fds, fd_count);
    if (r == -EPIPE || r == -ECONNRESET) // it died while it was idle
        r = launcher_send(&bytes, fds, fd_count);
    pthread_mutex_unlock(&launcher.lock);
    if (r == 0)
        *channel = fd_take(&ours);
    return r;
}

// A keeper that fails this early is known to its caller by the closed socket.
static void order_keep(message *given) {
    auto_order run_order order = {0};
    // Standard output is /dev/null. The launcher's socket must close when the launcher ends.
    if (dup2(STDOUT_FILENO, STDIN_FILENO) < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        run_order_decode(&given->body, &order) < 0)
        return;
    keeper_run(&order, fd_take(&given->fds[0]), given->fd_count > 1 ? fd_take(&given->fds[1]) : -1);
}

static int launcher_main(void) {
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR) // which leaves no zombies
        return 1;
    for (;;) {
        auto_message message given = {0};
        int r = channel_receive(STDIN_FILENO, ORDER_MAX, &given);
        if (r < 0)
            return r != -EPIPE;
        if (given.fd_count > 0 && fork() == 0) {
            order_keep(&given);
            return 0;
        }
    }
}

int run_keeper_main(int argc, char **argv) {
    return argc == 2 && text_equal(argv[1], LAUNCHER_OPTION) ? launcher_main()
                                                             : claude_editor_main(argc, argv);
}
