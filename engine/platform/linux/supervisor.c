// The protocols of sd_listen_fds(3), sd_notify(3) and sd_watchdog_enabled(3).

#include "engine/platform/supervisor.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "engine/base/cleanup.h"

enum {
    FIRST_HANDED_FD = 3
};

// 0 unless it holds a positive number.
static int64_t variable_number(const char *name) {
    const char *text = getenv(name);
    char *end = NULL;
    long long number = text ? strtoll(text, &end, 10) : 0;
    return number > 0 && *end == '\0' ? number : 0;
}

static bool socket_has(int fd, int option, int expected) {
    int value;
    socklen_t size = sizeof value;
    return getsockopt(fd, SOL_SOCKET, option, &value, &size) == 0 && value == expected;
}

int supervisor_listener(int *out) {
    int64_t count = variable_number("LISTEN_FDS");
    if (variable_number("LISTEN_PID") != getpid() || count == 0)
        return 0;
    // Only a Unix socket tells who calls.
    if (count > 1 || !socket_has(FIRST_HANDED_FD, SO_DOMAIN, AF_UNIX) ||
        !socket_has(FIRST_HANDED_FD, SO_TYPE, SOCK_STREAM) ||
        !socket_has(FIRST_HANDED_FD, SO_ACCEPTCONN, 1))
        return -EPROTOTYPE;
    if (fcntl(FIRST_HANDED_FD, F_SETFD, FD_CLOEXEC) < 0)
        return last_error();
    *out = FIRST_HANDED_FD;
    return 1;
}

int supervisor_tell(supervisor_news news) {
    static const char *const words[] = {
        [SUPERVISOR_READY] = "READY=1",
        [SUPERVISOR_RELOADING] = "RELOADING=1",
        [SUPERVISOR_STOPPING] = "STOPPING=1",
        [SUPERVISOR_ALIVE] = "WATCHDOG=1",
    };
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path)
        return 0;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    stpcpy(address.sun_path, path);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
    auto_close int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, words[news], strlen(words[news]), MSG_NOSIGNAL,
                         (struct sockaddr *)&address, size) < 0)
        return last_error();
    return 0;
}

int64_t supervisor_patience(void) {
    int64_t meant = variable_number("WATCHDOG_PID"), micro = variable_number("WATCHDOG_USEC");
    return (meant == 0 || meant == getpid()) && micro < INT64_MAX / 2000 ? micro * 1000 : 0;
}
