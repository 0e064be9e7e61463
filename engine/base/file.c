#include "engine/base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

int fd_read_all(int fd, size_t limit, buffer *out) {
    char block[65536];
    for (size_t total = 0;;) {
        ssize_t size = read(fd, block, sizeof block);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return last_error();
        total += (size_t)size;
        if (total > limit)
            return -EFBIG;
        int r = buffer_append(out, block, (size_t)size);
        if (r < 0 || size == 0)
            return r;
    }
}

int fd_write_all(int fd, const void *bytes, size_t size) {
    for (const char *at = bytes; size > 0;) {
        ssize_t written = write(fd, at, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return last_error();
        at += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_read(const char *path, size_t limit, buffer *out) {
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? last_error() : fd_read_all(fd, limit, out);
}

int file_replace(const char *path, const void *bytes, size_t size, mode_t mode) {
    auto_free char *parent = path_parent(path);
    auto_free char *draft = text_format("%s.XXXXXX", path);
    if (!parent || !draft)
        return -ENOMEM;
    auto_close int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return last_error();
    auto_close int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return last_error();
    int r = fd_write_all(fd, bytes, size);
    if (r == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
        r = last_error();
    if (r < 0) {
        unlink(draft);
        return r;
    }
    return fsync(directory) < 0 ? last_error() : 0;
}

static int directory_make(const char *path, mode_t mode) {
    if (mkdir(path, mode) < 0)
        return errno == EEXIST ? 0 : last_error();
    return chmod(path, mode) < 0 ? last_error() : 0;
}

int directory_ensure(const char *path, mode_t mode) {
    auto_free char *prefix = strdup(path);
    if (!prefix)
        return -ENOMEM;
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
        *slash = '\0';
        int r = directory_make(prefix, 0755);
        if (r < 0)
            return r;
        *slash = '/';
    }
    return directory_make(path, mode);
}
