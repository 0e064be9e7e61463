// The least that each job can cost, and a client that puts load on a Unix socket.
//
//   floor read DIR           stat each entry and read its ACL
//   floor write DIR          write each entry's ACL
//   floor serve SOCKET       bare libmicrohttpd
//   floor load SOCKET SECS   16 connections on /status; prints requests a second and p99 in seconds

#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/walk.h"

#define ACL_NAME "system.posix_acl_access"

enum {
    CONNECTIONS = 16,
    SAMPLES_MAX = 1 << 23
};

static void need(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static void enter(void *context, size_t thread, walk_directory *directory) {
    (void)context, (void)thread;
    need(walk_list(directory) == 0, directory->path);
}

static void visit(void *writing, size_t thread, walk_directory *directory,
                  const walk_entry *entries, size_t count) {
    // Version 2, then tag, rights and id: u::rw-, u:12345:r--, g::r--, m::r--, o::r--.
    static const uint32_t acl[] = {2,   0x60001, -1U, 0x40002, 12345, 0x40004,
                                   -1U, 0x40010, -1U, 0x40020, -1U};
    static _Thread_local bool own_directory;
    (void)thread;
    need((own_directory || unshare(CLONE_FS) == 0) && fchdir(directory->fd) == 0, "fchdir");
    own_directory = true;
    for (const walk_entry *entry = entries; entry < entries + count; entry++) {
        char found[256];
        inode info;
        if (writing && S_ISREG(entry->type))
            need(lsetxattr(entry->name, ACL_NAME, acl, sizeof acl, 0) == 0, entry->name);
        else if (inode_stat(directory->fd, entry->name, &info) == 0)
            (void)lgetxattr(entry->name, ACL_NAME, found, sizeof found);
    }
}

static void trouble(void *context, walk_directory *parent, const char *name, int error) {
    (void)context, (void)parent;
    errno = -error;
    need(false, name);
}

static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter)
                              void **begun) {
    (void)path, (void)method, (void)version, (void)upload, (void)upload_size;
    if (*begun)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *begun = response;
    return MHD_YES;
}

static int socket_at(const char *path, bool listening) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    need(listening
             ? bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 64) == 0
             : connect(fd, (struct sockaddr *)&address, sizeof address) == 0,
         path);
    return fd;
}

static void serve(const char *path) {
    static char body[] = "{}";
    struct MHD_Response *response =
        MHD_create_response_from_buffer(2, body, MHD_RESPMEM_PERSISTENT);
    need(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, response,
                          MHD_OPTION_LISTEN_SOCKET, socket_at(path, true), MHD_OPTION_END),
         "libmicrohttpd");
    pause();
}

static int64_t ask(int fd) {
    static const char request[] = "GET /status HTTP/1.1\r\nHost: x\r\n\r\n";
    need(write(fd, request, strlen(request)) > 0, "write");
    return clock_now(CLOCK_MONOTONIC);
}

static int sample_compare(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void load(const char *path, int64_t seconds) {
    static int32_t samples[SAMPLES_MAX];
    struct pollfd ready[CONNECTIONS];
    int64_t asked[CONNECTIONS], start = clock_now(CLOCK_MONOTONIC), now = start;
    for (size_t i = 0; i < CONNECTIONS; i++) {
        ready[i] = (struct pollfd){socket_at(path, false), POLLIN, 0};
        asked[i] = ask(ready[i].fd);
    }
    size_t count = 0;
    while (now - start < seconds * SECOND && count + CONNECTIONS < SAMPLES_MAX) {
        need(poll(ready, CONNECTIONS, -1) > 0, "poll");
        for (size_t i = 0; i < CONNECTIONS; i++) {
            char text[8192];
            ssize_t size = ready[i].revents ? read(ready[i].fd, text, sizeof text) : 0;
            need(size > 0 || !ready[i].revents, "read");
            if (size > 0 && text[size - 1] == '}') {
                now = ask(ready[i].fd);
                samples[count++] = (int32_t)((now - asked[i]) / 1000);
                asked[i] = now;
            }
        }
    }
    qsort(samples, count, sizeof *samples, sample_compare);
    size_t p99 = count * 99 / 100;
    printf("%f %f\n", (double)count * 1e9 / (double)(now - start), samples[p99] / 1e6);
}

int main(int argc, char **argv) {
    static atomic_bool never;
    if (argc == 4 && text_equal(argv[1], "load"))
        load(argv[2], strtol(argv[3], NULL, 10));
    else if (argc == 3 && text_equal(argv[1], "serve"))
        serve(argv[2]);
    else if (argc == 3)
        return walk_run(&(walk_visitor){0, enter, visit, NULL, .fail = trouble},
                        text_equal(argv[1], "write") ? argv : NULL, open(argv[2], O_RDONLY),
                        argv[2], &never) < 0;
    else
        return 2;
    return 0;
}
