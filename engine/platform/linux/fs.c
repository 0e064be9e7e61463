#include "engine/platform/fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/platform/linux/fd_path.h"

// O_NONBLOCK, so that another process's lease on a file cannot stall us.
#define READING (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

static int64_t nanoseconds(struct statx_timestamp time) {
    return (int64_t)((uint64_t)time.tv_sec * SECOND + time.tv_nsec);
}

int inode_stat(int directory, const char *name, inode *out) {
    struct statx found;
    if (statx(directory, name,
              AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
              STATX_BASIC_STATS | STATX_BTIME, &found) < 0)
        return last_error();
    *out = (inode){
        .device = (uint64_t)found.stx_dev_major << 32 | found.stx_dev_minor,
        .number = found.stx_ino,
        .size = found.stx_size,
        .changed = nanoseconds(found.stx_ctime),
        .born = found.stx_mask & STATX_BTIME ? nanoseconds(found.stx_btime) : 0,
        .uid = found.stx_uid,
        .gid = found.stx_gid,
        .mode = found.stx_mode,
        .links = found.stx_nlink,
        .mount_top = found.stx_attributes & STATX_ATTR_MOUNT_ROOT,
    };
    return 0;
}

// Only root and a file's owner may ask to leave its access time alone.
static int open_unnoticed(int directory, const char *name, int flags) {
    int fd = openat(directory, name, flags | O_NOATIME);
    if (fd < 0 && errno == EPERM)
        fd = openat(directory, name, flags);
    return fd < 0 ? last_error() : fd;
}

int inode_pin(int directory, const char *name) {
    int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? last_error() : fd;
}

int inode_reopen(int pinned) {
    return open_unnoticed(AT_FDCWD, fd_path_of(pinned).text, READING);
}

int directory_open(int directory, const char *name) {
    return open_unnoticed(directory, name, READING | O_NOFOLLOW | O_DIRECTORY);
}

int regular_file_open(int directory, const char *name) {
    return open_unnoticed(directory, name, READING | O_NOFOLLOW);
}

char *symlink_read(int pinned) {
    char text[PATH_MAX];
    ssize_t size = readlinkat(pinned, "", text, sizeof text);
    return size < 0 ? NULL : strndup(text, (size_t)size);
}

int directory_read(int fd, directory_entry_handler *found, void *context) {
    _Alignas(struct dirent64) char block[32768];
    ssize_t size;
    while ((size = getdents64(fd, block, sizeof block)) > 0) {
        for (const char *at = block; at < block + size;) {
            const struct dirent64 *entry = (const void *)at;
            at += entry->d_reclen;
            if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
                continue;
            int r = found(context, entry->d_name, entry->d_ino, (mode_t)DTTOIF(entry->d_type));
            if (r < 0)
                return r;
        }
    }
    return size < 0 ? last_error() : 0;
}

int64_t inode_clock(void) {
    return clock_now(CLOCK_REALTIME_COARSE);
}
