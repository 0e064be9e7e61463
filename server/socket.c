#include "server/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

// What a killed service has left is removed; nothing else is.
static int stale_remove(const struct sockaddr_un *address) {
    struct stat info;
    if (lstat(address->sun_path, &info) < 0)
        return errno == ENOENT ? 0 : last_error();
    if (!S_ISSOCK(info.st_mode))
        return -ENOTSOCK;
    auto_close int probe = socket(AF_UNIX, SOCK_STREAM, 0);
    if (probe >= 0 && connect(probe, (const struct sockaddr *)address, sizeof *address) == 0)
        return -EADDRINUSE;
    return errno != ECONNREFUSED || unlink(address->sun_path) < 0 ? last_error() : 0;
}

// The umask gives the mode, since a chmod afterwards would go by name.
static int address_bind(int fd, const struct sockaddr_un *address) {
    mode_t former = umask(0111);
    int r = bind(fd, (const struct sockaddr *)address, sizeof *address) < 0 ? last_error() : 0;
    umask(former);
    return r;
}

static int listener_open(const char *path, int *out) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    stpcpy(address.sun_path, path);
    auto_free char *directory = path_parent(path);
    int r = directory ? directory_ensure(directory, 0755) : -ENOMEM;
    if (r < 0 || (r = stale_remove(&address)) < 0)
        return r;
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
        return last_error();
    if ((r = address_bind(fd, &address)) < 0 || listen(fd, SOMAXCONN) < 0)
        return r < 0 ? r : last_error();
    *out = fd_take(&fd);
    return 0;
}

int socket_listen(const char *path, int *out, failure *why) {
    int r = listener_open(path, out);
    return r < 0 ? failure_set(why, r, "cannot listen on %s: %s", path, strerror(-r)) : 0;
}
