// Reading and writing are really tried. macOS has no harmless way to try the rest, so for those
// faccessat() puts the very question that the call would put to the kernel.

#include "engine/platform/probe.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"

#define LOCKS (UF_IMMUTABLE | SF_IMMUTABLE | SF_RESTRICTED | SF_NOUNLINK)

// Only EACCES is the boundary's refusal. EPERM may be a privacy refusal, which a click lifts.
static int outcome(int result) {
    return result >= 0 ? 1 : errno == EACCES ? 0 : last_error();
}

static int open_try(int directory, const char *name, int flags) {
    auto_close int fd =
        openat(directory, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return outcome(fd);
}

static int right_try(int directory, const char *name, int right) {
    return outcome(faccessat(directory, name, right, AT_EACCESS | AT_SYMLINK_NOFOLLOW));
}

static int entry_try(probe_kind kind, int directory, const char *name, mode_t mode) {
    int r;
    switch (kind) {
    case PROBE_READ:
        return S_ISREG(mode) || S_ISDIR(mode) ? open_try(directory, name, O_RDONLY) : -ESTALE;
    case PROBE_ENTER:
        return right_try(directory, name, _EXECUTE_OK);
    case PROBE_WRITE:
        r = S_ISREG(mode) ? open_try(directory, name, O_WRONLY) : -ESTALE;
        return r != 0 ? r : open_try(directory, name, O_WRONLY | O_APPEND);
    case PROBE_CREATE:
        r = right_try(directory, name, _WRITE_OK);
        return r != 0 ? r : right_try(directory, name, _APPEND_OK);
    case PROBE_REMOVE:
        return right_try(directory, name, _DELETE_OK);
    default:
        return right_try(directory, name, _WPERM_OK);
    }
}

// The system's own directories refuse a change before any ACL is read, by their flags or by lying
// on the sealed volume.
static bool system_refuses(int directory, const struct stat *status, int error) {
    struct statfs volume;
    if (status->st_uid != 0)
        return false;
    if (error == -EPERM)
        return status->st_flags & LOCKS;
    return error == -EROFS && fstatfs(directory, &volume) == 0 && volume.f_flags & MNT_ROOTFS;
}

int probe_try(probe_kind kind, int directory, const char *name) {
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return outcome(-1);
    int r = entry_try(kind, directory, name, status.st_mode);
    bool changes = kind != PROBE_READ && kind != PROBE_ENTER;
    return r < 0 && changes && system_refuses(directory, &status, r) ? 0 : r;
}
