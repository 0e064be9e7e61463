// The group bits of a mode are the ACL's mask, so one chmod wakes the entries that a file was
// born with.

#include "engine/platform/birth_gate.h"

#include <fcntl.h>
#include <sys/fanotify.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"

int birth_gate_open(void) {
    // A full queue would let opens pass unseen. O_NONBLOCK, so that no FIFO or lease stalls us.
    int fd = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_NONBLOCK | FAN_UNLIMITED_QUEUE,
                           O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOATIME);
    return fd < 0 ? last_error() : fd;
}

int birth_gate_mark(int gate, int directory, bool held) {
    int r = fanotify_mark(gate, held ? FAN_MARK_ADD : FAN_MARK_REMOVE,
                          FAN_OPEN_PERM | FAN_EVENT_ON_CHILD, directory, NULL);
    return r < 0 && (held || errno != ENOENT) ? last_error() : 0;
}

static int event_answer(int gate, int opened) {
    auto_close int fd = opened;
    struct stat info;
    // A second name may lie anywhere. What is left private here, the next sweep reports.
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && !(info.st_mode & S_IRGRP) &&
        info.st_nlink == 1)
        (void)fchmod(fd, (info.st_mode & ACCESSPERMS) | S_IRGRP);
    const struct fanotify_response answer = {fd, FAN_ALLOW};
    // ENOENT: whoever waited has been killed.
    return write(gate, &answer, sizeof answer) < 0 && errno != ENOENT ? last_error() : 0;
}

int birth_gate_serve(int gate) {
    struct fanotify_event_metadata events[64];
    ssize_t size = read(gate, events, sizeof events);
    // The kernel opens each file for us. Where it cannot, it refuses that one open and gives us
    // the error.
    if (size < 0)
        return errno == EBADF || errno == EINVAL ? last_error() : 0;
    int r = 0;
    for (const struct fanotify_event_metadata *event = events; r == 0 && FAN_EVENT_OK(event, size);
         event = FAN_EVENT_NEXT(event, size))
        r = event->vers != FANOTIFY_METADATA_VERSION ? -EPROTO
            : event->fd >= 0                         ? event_answer(gate, event->fd)
                                                     : 0;
    return r;
}
