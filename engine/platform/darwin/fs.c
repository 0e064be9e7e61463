// With one component at a time and no symlink followed, openat() is as safe as openat2().

#include "engine/platform/fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/pin.h"
#include "engine/platform/traits.h"

#define READING (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec);
}

static int entry_stat(int directory, const char *name, struct stat *out) {
    if (!name[0])
        return pin_stat(directory, out);
    return fstatat(directory, name, out, AT_SYMLINK_NOFOLLOW) < 0 ? last_error() : 0;
}

// A directory tops a mount if the one above is on another device.
static int mount_top_detect(int directory, const char *name, dev_t device, bool *out) {
    char way[PATH_MAX];
    struct stat above;
    if (name[0] && directory != AT_FDCWD)
        strlcpy(way, "", sizeof way);
    else if (snprintf(way, sizeof way, "%s%s..", name, name[0] ? "/" : "") >= (int)sizeof way)
        return -ENAMETOOLONG;
    int r = entry_stat(directory, way, &above);
    *out = r == 0 && above.st_dev != device;
    return r == -EACCES ? 0 : r;
}

int inode_stat(int directory, const char *name, inode *out) {
    struct stat found;
    bool mount_top = false;
    int r = entry_stat(directory, name, &found);
    if (r == 0 && S_ISDIR(found.st_mode))
        r = mount_top_detect(directory, name, found.st_dev, &mount_top);
    if (r < 0)
        return r;
    *out = (inode){
        .device = (uint32_t)found.st_dev,
        .number = found.st_ino,
        .size = (uint64_t)found.st_size,
        .changed = nanoseconds(found.st_ctimespec),
        .born = nanoseconds(found.st_birthtimespec),
        .uid = found.st_uid,
        .gid = found.st_gid,
        .mode = found.st_mode,
        .links = found.st_nlink,
        .mount_top = mount_top,
    };
    return 0;
}

static int entry_open(int directory, const char *name, int flags) {
    int fd = openat(directory, name, flags);
    return fd < 0 ? last_error() : fd;
}

static bool type_opens(mode_t mode) {
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

// A user who may not read an inode can still pin it, as with O_PATH.
int inode_pin(int directory, const char *name) {
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return last_error();
    if (!type_opens(status.st_mode))
        return pin_stand_in(directory, name, &status);
    int fd = entry_open(directory, name, READING | O_SYMLINK);
    if (fd != -EACCES)
        return fd;
    return S_ISDIR(status.st_mode) ? entry_open(directory, name, O_SEARCH | O_NOFOLLOW | O_CLOEXEC)
                                   : pin_stand_in(directory, name, &status);
}

// A file's pin is open for reading already. The two share their offset.
int inode_reopen(int pinned) {
    struct stat status;
    if (fstat(pinned, &status) < 0)
        return last_error();
    if (S_ISDIR(status.st_mode))
        return directory_open(pinned, ".");
    if (!S_ISREG(status.st_mode))
        return S_ISLNK(status.st_mode) ? -ELOOP : -EACCES;
    int fd = lseek(pinned, 0, SEEK_SET) < 0 ? -1 : fcntl(pinned, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? last_error() : fd;
}

int directory_open(int directory, const char *name) {
    return entry_open(directory, name, READING | O_NOFOLLOW | O_DIRECTORY);
}

int regular_file_open(int directory, const char *name) {
    return entry_open(directory, name, READING | O_NOFOLLOW);
}

char *symlink_read(int pinned) {
    char text[PATH_MAX];
    ssize_t size = freadlink(pinned, text, sizeof text);
    return size < 0 ? NULL : strndup(text, (size_t)size);
}

static int entries_read(DIR *stream, directory_entry_handler *found, void *context) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return -errno;
        if (TEXT_IS_ONE_OF(entry->d_name, ".", ".."))
            continue;
        int r = found(context, entry->d_name, entry->d_ino, (mode_t)DTTOIF(entry->d_type));
        if (r < 0)
            return r;
    }
}

int directory_read(int fd, directory_entry_handler *found, void *context) {
    auto_close int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    DIR *stream = copy < 0 ? NULL : fdopendir(copy);
    if (!stream)
        return last_error();
    (void)fd_take(&copy);
    int r = entries_read(stream, found, context);
    closedir(stream);
    return r;
}

int64_t inode_clock(void) {
    return clock_now(CLOCK_REALTIME);
}

// A file with several links may give any of its names, which counts only if it is this one.
const char *name_as_stored(int pinned, const char *name, name_room *room) {
    char path[PATH_MAX];
    name_room asked, stored;
    if (fcntl(pinned, F_GETPATH, path) < 0 ||
        !text_equal(name_fold(name, &asked), name_fold(path_name(path), &stored)))
        return name;
    strlcpy(room->text, path_name(path), sizeof room->text);
    return room->text;
}
