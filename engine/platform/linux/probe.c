#include "engine/platform/probe.h"

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/platform/fs.h"

// `past` is an errno that the kernel gives only after its permission check has passed.
static int outcome(int result, int past) {
    if (result >= 0 || errno == past)
        return 1;
    return errno == EACCES || errno == EPERM ? 0 : last_error();
}

static int open_try(int directory, const char *name, int flags, int past) {
    auto_close int fd =
        openat(directory, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    return outcome(fd, past);
}

static int enter_try(int directory, const char *name) {
    auto_close int pinned = inode_pin(directory, name);
    return pinned < 0 ? pinned : open_try(pinned, ".", O_PATH, 0);
}

// The call for the other type: the kernel checks the right to delete first, and then the type.
static int remove_try(int directory, const char *name, bool is_directory) {
    return is_directory ? outcome(unlinkat(directory, name, 0), EISDIR)
                        : outcome(unlinkat(directory, name, AT_REMOVEDIR), ENOTDIR);
}

static int entry_try(probe_kind kind, int directory, const char *name) {
    inode info;
    int r = inode_stat(directory, name, &info);
    if (r < 0)
        return r == -EACCES ? 0 : r;
    bool opens = S_ISREG(info.mode) || S_ISDIR(info.mode);
    switch (kind) {
    case PROBE_READ:
        return opens ? open_try(directory, name, O_RDONLY, EWOULDBLOCK) : -ESTALE;
    case PROBE_ENTER:
        return enter_try(directory, name);
    case PROBE_WRITE:
        return S_ISREG(info.mode) ? open_try(directory, name, O_WRONLY, ETXTBSY) : -ESTALE;
    case PROBE_CREATE:
        return open_try(directory, name, O_TMPFILE | O_WRONLY, EOPNOTSUPP);
    case PROBE_REMOVE:
        return remove_try(directory, name, S_ISDIR(info.mode));
    default:
        // A real chmod would move the ctime. It is allowed to the inode's owner and nobody else.
        return info.uid == geteuid();
    }
}

int probe_try(probe_kind kind, int directory, const char *name) {
    int r = entry_try(kind, directory, name);
    // A read-only mount answers before the permission check does. That counts only where no ACL
    // could allow writing, since another mount may show the same inode.
    inode info;
    if (r == -EROFS && inode_stat(directory, kind == PROBE_REMOVE ? "" : name, &info) == 0 &&
        info.uid != geteuid() && !(info.mode & (S_IWGRP | S_IWOTH)))
        return 0;
    return r;
}
