#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <syslog.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/log.h"
#include "engine/install/install.h"
#include "engine/platform/process.h"
#include "engine/platform/supervisor.h"
#include "server/http.h"
#include "server/socket.h"
#include "server/watchdog.h"

enum {
    GO_ON = -1,
    EXIT_TROUBLE = 2,
    DESCRIPTORS_WANTED = 65536
};

typedef struct {
    bool check, remove, purge;
} errand;

static const char usage[] =
    "Usage: isolationd [OPTION...]\n"
    "\n"
    "Applies and guards the boundary between the owner and the agent, and serves\n"
    "signed reports. It runs as root, in the foreground, and logs to stderr.\n"
    "SIGHUP reads the declaration again.\n"
    "\n"
    "  --config FILE  the declaration (" DEFAULT_CONFIG ")\n"
    "  --socket PATH  where to listen (" DEFAULT_SOCKET ")\n"
    "  --state DIR    the key and the journal (" DEFAULT_STATE ")\n"
    "  --no-guard     change nothing unless asked to, as for an audit\n"
    "  --check        only check the declaration\n"
    "  --remove       only revert, for 'isolation uninstall'; it also takes --purge\n"
    "  --help, --version\n";

// GO_ON, or the status to exit with.
static int options_parse(int argc, char **argv, service *self, errand *asked) {
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"socket", required_argument, NULL, 's'},
        {"state", required_argument, NULL, 'd'},  {"no-guard", no_argument, NULL, 'n'},
        {"check", no_argument, NULL, 'k'},        {"remove", no_argument, NULL, 'r'},
        {"purge", no_argument, NULL, 'p'},        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            self->where.config = optarg;
            break;
        case 's':
            self->where.socket = optarg;
            break;
        case 'd':
            self->where.state = optarg;
            break;
        case 'n':
            self->unguarded = true;
            break;
        case 'k':
            asked->check = true;
            break;
        case 'r':
            asked->remove = true;
            break;
        case 'p':
            asked->purge = true;
            break;
        case 'h':
        case 'V':
            return fputs(option == 'h' ? usage : "isolationd " ISOLATION_VERSION "\n", stdout) < 0;
        default:
            log_line("isolationd: see 'isolationd --help'");
            return EXIT_TROUBLE;
        }
    }
    if ((asked->purge && !asked->remove) || (asked->check && asked->remove)) {
        log_line("isolationd: --purge goes with --remove, and --check with neither");
        return EXIT_TROUBLE;
    }
    if (optind == argc)
        return GO_ON;
    log_line("isolationd: unexpected argument '%s'; see 'isolationd --help'", argv[optind]);
    return EXIT_TROUBLE;
}

static void signals_handled(sigset_t *set) {
    sigemptyset(set);
    sigaddset(set, SIGHUP);
    sigaddset(set, SIGINT);
    sigaddset(set, SIGTERM);
}

static int process_prepare(failure *why) {
    if (geteuid() != 0)
        return failure_set(why, -EPERM, "it must run as root");
    // A closed standard descriptor would be taken by the next file, and get our log lines.
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;) {
        if ((fd = open("/dev/null", O_RDWR)) > STDERR_FILENO)
            close(fd);
    }
    umask(077);
    openlog("isolationd", LOG_PID, LOG_AUTHPRIV);
    sigset_t handled;
    signals_handled(&handled);
    struct rlimit descriptors;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        sigprocmask(SIG_BLOCK, &handled, NULL) < 0 || process_conceal() < 0 ||
        getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return failure_set(why, last_error(), "cannot set up the process: %s", strerror(errno));
    descriptors.rlim_cur =
        descriptors.rlim_max < DESCRIPTORS_WANTED ? descriptors.rlim_max : DESCRIPTORS_WANTED;
    (void)setrlimit(RLIMIT_NOFILE, &descriptors); // with fewer, a deep tree is an error row
    return 0;
}

// The lock lasts as long as the descriptor.
static int state_lock(const char *state, int *out, failure *why) {
    int r = directory_ensure(state, 0700);
    auto_close int fd = r < 0 ? -1 : open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (r == 0 && (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0))
        r = last_error();
    if (r == -EWOULDBLOCK)
        return failure_set(why, r, "another isolationd is already running on %s", state);
    if (r < 0)
        return failure_set(why, r, "cannot use %s: %s", state, strerror(-r));
    *out = fd_take(&fd);
    return 0;
}

static void news_tell(supervisor_news news) {
    int r = supervisor_tell(news);
    if (r < 0)
        log_line("isolationd: cannot reach the service manager: %s", strerror(-r));
}

static void signals_serve(service *self) {
    sigset_t handled;
    signals_handled(&handled);
    news_tell(SUPERVISOR_READY);
    for (int number; sigwait(&handled, &number) == 0 && number == SIGHUP;) {
        failure why;
        news_tell(SUPERVISOR_RELOADING);
        if (engine_reload(self->engine, &why) < 0)
            log_line("isolationd: keeping the former declaration: %s", why.text);
        else
            log_line("isolationd: read %s again", self->where.config);
        news_tell(SUPERVISOR_READY);
    }
    news_tell(SUPERVISOR_STOPPING);
}

static int watched_serve(service *self, int listener, failure *why) {
    watchdog watch;
    int r = watchdog_start(&watch, listener);
    if (r == 0) {
        log_line("isolationd: listening on %s", self->where.socket);
        signals_serve(self);
    }
    watchdog_stop(&watch);
    return r < 0 ? failure_set(why, r, "cannot start the watchdog: %s", strerror(-r)) : 0;
}

// The socket comes last, so whoever finds it finds a service that has started.
static int service_serve(service *self, int handed, failure *why) {
    int listener = handed, r = handed < 0 ? socket_listen(self->where.socket, &listener, why) : 0;
    if (r < 0)
        return r;
    http_server *server;
    if ((r = http_start(self, listener, &server, why)) == 0) {
        r = watched_serve(self, listener, why);
        engine_cancel(self->engine);
        http_stop(server);
    }
    if (handed < 0)
        unlink(self->where.socket);
    return r;
}

static int service_run(service *self, failure *why) {
    auto_policy policy *checked = NULL; // before anything is made
    auto_close int lock = -1;
    int handed = -1, r = supervisor_listener(&handed);
    if (r < 0)
        return failure_set(why, r, "what it was handed is not one listening Unix stream socket");
    if ((r = process_prepare(why)) < 0 ||
        (r = policy_load(self->where.config, &checked, why)) < 0 ||
        (r = state_lock(self->where.state, &lock, why)) < 0 ||
        (r = signer_open(&self->where, &self->signer, why)) < 0)
        return r;
    policy_release(&checked);
    if ((r = engine_open(&self->where, !self->unguarded, &self->engine, why)) == 0)
        r = service_serve(self, handed, why);
    engine_close(self->engine);
    signer_close(self->signer);
    free(self->status.text);
    return r;
}

// Unless there is no state, or it is another service's.
static int service_run_or_shut(service *self, failure *why) {
    auto_close int lock = -1;
    int r = service_run(self, why);
    if (r < 0 && geteuid() == 0 && access(self->where.state, F_OK) == 0 &&
        state_lock(self->where.state, &lock, &(failure){0}) == 0)
        install_shut_stores(&self->where);
    return r;
}

static int check_run(const locations *where, failure *why) {
    auto_policy policy *checked = NULL;
    return policy_load(where->config, &checked, why);
}

// Prints the rows as JSON.
static int removal_run(const locations *where, bool purge, failure *why) {
    auto_close int lock = -1;
    int r = process_prepare(why);
    if (r < 0 || (r = state_lock(where->state, &lock, why)) < 0)
        return r;
    rows *seen = rows_new(false);
    r = seen ? install_remove(where, purge, seen, why) : -ENOMEM;
    json_auto_t *document = r < 0 ? NULL : rows_json(seen);
    rows_free(seen);
    return r == 0 && json_dumpfd(document, STDOUT_FILENO, JSON_COMPACT) < 0 ? -EIO : r;
}

int main(int argc, char **argv) {
    service self = {.where = {DEFAULT_CONFIG, DEFAULT_STATE, DEFAULT_SOCKET}};
    errand asked = {0};
    int status = engine_worker_main(argc, argv);
    if (status != GO_ON || (status = options_parse(argc, argv, &self, &asked)) != GO_ON)
        return status;
    failure why = {0};
    int r = asked.check    ? check_run(&self.where, &why)
            : asked.remove ? removal_run(&self.where, asked.purge, &why)
                           : service_run_or_shut(&self, &why);
    if (r == 0)
        return 0;
    log_line("isolationd: %s", why.text[0] ? why.text : strerror(-r));
    return EXIT_TROUBLE;
}
