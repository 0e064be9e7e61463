// A stand-in is a socket with one record waiting in it, so closing it is all that frees it.

#include "engine/platform/darwin/pin.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/platform/process.h"

typedef struct {
    uint64_t secret, number;
    int64_t device;
    char path[PATH_MAX];
} record;

// Keeps a socket that somebody else filled from passing for a stand-in.
static uint64_t secret;

__attribute__((constructor)) static void secret_draw(void) {
    arc4random_buf(&secret, sizeof secret);
}

int pin_stand_in(int directory, const char *name, const struct stat *status) {
    record held = {secret, status->st_ino, status->st_dev, ""};
    if (fcntl(directory, F_GETPATH, held.path) < 0)
        return last_error();
    strlcat(held.path, "/", sizeof held.path);
    if (strlcat(held.path, name, sizeof held.path) >= sizeof held.path)
        return -ENAMETOOLONG;
    auto_close int ours = -1, theirs = -1;
    int r = process_socket_pair(&ours, &theirs);
    if (r == 0)
        r = fd_write_all(theirs, &held, sizeof held);
    return r < 0 ? r : fd_take(&ours);
}

static bool record_peek(int pinned, record *out) {
    int saved = errno;
    ssize_t size = recv(pinned, out, sizeof *out, MSG_PEEK | MSG_DONTWAIT);
    errno = saved;
    return size == sizeof *out && out->secret == secret;
}

// -ENOENT once the path leads to another inode.
static int record_stat(const record *held, struct stat *out) {
    if (fstatat(AT_FDCWD, held->path, out, AT_SYMLINK_NOFOLLOW_ANY) < 0)
        return last_error();
    return out->st_ino == held->number && out->st_dev == held->device ? 0 : -ENOENT;
}

int pin_stat(int pinned, struct stat *out) {
    if (fstat(pinned, out) < 0)
        return last_error();
    record held;
    return S_ISSOCK(out->st_mode) && record_peek(pinned, &held) ? record_stat(&held, out) : 0;
}

typedef int by_descriptor(int fd, void *list, void *bytes, size_t size, unsigned options);
typedef int by_path(const char *path, void *list, void *bytes, size_t size, unsigned options);

static int attribute_call(by_descriptor *direct, by_path *indirect, int pinned,
                          attrgroup_t attribute, void *bytes, size_t size) {
    struct attrlist list = {.bitmapcount = ATTR_BIT_MAP_COUNT, .commonattr = attribute};
    if (direct(pinned, &list, bytes, size, 0) == 0)
        return 0;
    record held;
    if (!record_peek(pinned, &held))
        return last_error();
    struct stat status;
    int r = record_stat(&held, &status);
    return r == 0 && indirect(held.path, &list, bytes, size, FSOPT_NOFOLLOW_ANY) < 0 ? last_error()
                                                                                     : r;
}

int pin_attribute_get(int pinned, attrgroup_t attribute, void *out, size_t size) {
    return attribute_call(fgetattrlist, getattrlist, pinned, attribute, out, size);
}

int pin_attribute_set(int pinned, attrgroup_t attribute, void *value, size_t size) {
    return attribute_call(fsetattrlist, setattrlist, pinned, attribute, value, size);
}
