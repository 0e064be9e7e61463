// A process may end or change at any point here, so what cannot be read is passed over.

#include "engine/platform/activity.h"

#include <fcntl.h>
#include <libproc.h>
#include <string.h>
#include <sys/sysctl.h>

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/processes.h"

enum {
    ARGUMENTS_MAX = 1 << 20
};

typedef int file_visitor(void *context, const struct vnode_fdinfowithpath *file);

static int files_visit(pid_t pid, file_visitor *visit, void *context) {
    int size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, NULL, 0);
    if (size <= 0)
        return 0;
    auto_free struct proc_fdinfo *fds = malloc((size_t)size);
    if (!fds)
        return -ENOMEM;
    size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, fds, size);
    int r = 0;
    for (int i = 0; r == 0 && i < size / (int)sizeof *fds; i++) {
        struct vnode_fdinfowithpath file;
        if (fds[i].proc_fdtype == PROX_FDTYPE_VNODE &&
            proc_pidfdinfo(pid, fds[i].proc_fd, PROC_PIDFDVNODEPATHINFO, &file, sizeof file) > 0)
            r = visit(context, &file);
    }
    return r;
}

// The kernel gives their count, the program's path, some NULs and then the arguments.
static int arguments_read(pid_t pid, strings *out) {
    size_t size = ARGUMENTS_MAX;
    auto_free char *bytes = calloc(1, size + 1);
    int count, name[] = {CTL_KERN, KERN_PROCARGS2, pid};
    if (!bytes || sysctl(name, COUNT_OF(name), bytes, &size, NULL, 0) < 0)
        return last_error();
    memcpy(&count, bytes, sizeof count);
    const char *at = bytes + sizeof count, *end = bytes + size;
    for (at += strlen(at); at < end && !*at;)
        at++;
    int r = 0;
    for (; r == 0 && count > 0 && at < end; count--, at += strlen(at) + 1)
        r = strings_add(out, at);
    return r;
}

static bool process_wanted(const process_filter *filter, pid_t pid) {
    struct proc_bsdshortinfo info;
    if (proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) <= 0 ||
        info.pbsi_uid == filter->ignored)
        return false;
    info.pbsi_comm[sizeof info.pbsi_comm - 1] = '\0';
    auto_strings strings arguments = {0};
    return filter->wants_program(info.pbsi_comm) &&
           (arguments_read(pid, &arguments) < 0 || filter->wants_arguments(&arguments));
}

static int place_add(strings *out, const struct vnode_info_path *place) {
    const char *path = place->vip_path;
    return path[0] == '/' ? strings_adopt(out, strndup(path, sizeof place->vip_path)) : 0;
}

static int file_add(void *out, const struct vnode_fdinfowithpath *file) {
    return place_add(out, &file->pvip);
}

typedef struct {
    const process_filter *filter;
    strings *out;
} search;

static int places_add(void *context, pid_t pid) {
    const search *self = context;
    struct proc_vnodepathinfo directories;
    if (!process_wanted(self->filter, pid) ||
        proc_pidinfo(pid, PROC_PIDVNODEPATHINFO, 0, &directories, sizeof directories) <= 0)
        return 0;
    int r = place_add(self->out, &directories.pvi_cdir);
    return r < 0 ? r : files_visit(pid, file_add, self->out);
}

int activity_places(const process_filter *filter, strings *out) {
    return processes_visit(PROC_ALL_PIDS, 0, places_add, &(search){filter, out});
}

static int file_is_written(void *context, const struct vnode_fdinfowithpath *file) {
    const struct stat *sought = context;
    const struct vinfo_stat *found = &file->pvip.vip_vi.vi_stat;
    return file->pfi.fi_openflags & FWRITE && found->vst_ino == sought->st_ino;
}

static int process_writes(void *sought, pid_t pid) {
    return files_visit(pid, file_is_written, sought);
}

// Among the processes of the file's owner, who is the one to have made it.
bool activity_writes(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 &&
           processes_visit(PROC_UID_ONLY, status.st_uid, process_writes, &status) > 0;
}

// Leases are reserved for Apple's own programs.
bool lease_take(int fd) {
    (void)fd;
    return false;
}

bool lease_wanted(int fd) {
    (void)fd;
    return false;
}
