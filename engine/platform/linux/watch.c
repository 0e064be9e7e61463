// inotify, since fanotify's whole-file-system marks refuse btrfs subvolumes and would wake us for
// every write on the disk.

#include "engine/platform/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <sys/inotify.h>

#include "engine/base/cleanup.h"
#include "engine/platform/linux/fd_path.h"

#define MOUNT_TABLE "/proc/self/mounts"

int watcher_open(void) {
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return fd < 0 ? last_error() : fd;
}

int watcher_add(int watcher, int directory, bool with_writes) {
    // Replacing a mask would drop events for a moment. IN_CLOSE_WRITE catches writes through mmap.
    uint32_t mask = IN_CREATE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_ONLYDIR | IN_EXCL_UNLINK |
                    IN_MASK_ADD | (with_writes ? IN_MODIFY | IN_CLOSE_WRITE : 0);
    int watch = inotify_add_watch(watcher, fd_path_of(directory).text, mask);
    return watch < 0 ? last_error() : watch;
}

void watcher_remove(int watcher, int watch) {
    (void)inotify_rm_watch(watcher, watch);
}

const char *watcher_remedy(int error) {
    return error == -ENOSPC   ? "sudo sysctl fs.inotify.max_user_watches=1048576, or exclude more"
           : error == -EMFILE ? "sudo sysctl fs.inotify.max_user_instances=1024"
                              : NULL;
}

static event_kind kind_of(uint32_t mask) {
    return mask & IN_Q_OVERFLOW                  ? EVENT_OVERFLOW
           : mask & (IN_IGNORED | IN_UNMOUNT)    ? EVENT_UNWATCHED
           : mask & IN_CREATE                    ? EVENT_CREATED
           : mask & IN_MOVED_TO                  ? EVENT_ARRIVED
           : mask & (IN_DELETE | IN_MOVED_FROM)  ? EVENT_LEFT
           : mask & (IN_MODIFY | IN_CLOSE_WRITE) ? EVENT_WRITTEN
                                                 : EVENT_ATTRIBUTES;
}

int watcher_read(int watcher, event_handler *handle, void *context) {
    _Alignas(struct inotify_event) char block[65536];
    ssize_t size = read(watcher, block, sizeof block);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : last_error();
    for (const char *at = block; at < block + size;) {
        const struct inotify_event *event = (const void *)at;
        at += sizeof *event + event->len;
        handle(context, &(watch_event){kind_of(event->mask), event->wd,
                                       event->len ? event->name : "", event->mask & IN_ISDIR});
    }
    return 1;
}

int mounts_watch(void) {
    int fd = open(MOUNT_TABLE, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? last_error() : fd;
}

int mounts_list(strings *out) {
    FILE *table = setmntent(MOUNT_TABLE, "re");
    if (!table)
        return last_error();
    char line[4 * PATH_MAX];
    struct mntent mount;
    int r = 0;
    while (r == 0 && getmntent_r(table, &mount, line, sizeof line))
        r = strings_add(out, mount.mnt_dir);
    endmntent(table);
    return r;
}
