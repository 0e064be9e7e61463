// A process may end or change at any point here, so what cannot be read is passed over.

#include "engine/platform/activity.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/platform/fs.h"

enum {
    PROCESS_FILE_MAX = 1 << 20
};

typedef struct {
    const process_filter *filter;
    int directory;
    strings *out;
} search;

static int place_add(void *context, const char *name, uint64_t number, mode_t type) {
    (void)number;
    (void)type;
    const search *self = context;
    char place[PATH_MAX];
    ssize_t size = readlinkat(self->directory, name, place, sizeof place);
    return size > 0 && place[0] == '/' ? strings_adopt(self->out, strndup(place, (size_t)size)) : 0;
}

static bool process_read(int process, const char *name, buffer *out) {
    auto_close int fd = regular_file_open(process, name);
    return fd >= 0 && fd_read_all(fd, PROCESS_FILE_MAX, out) == 0;
}

static bool process_wanted(const process_filter *filter, int process) {
    auto_buffer buffer name = {0}, line = {0};
    inode info;
    if (!process_read(process, "comm", &name))
        return false;
    name.data[strcspn(name.data, "\n")] = '\0';
    if (!filter->wants_program(name.data) || inode_stat(process, "", &info) < 0 ||
        info.uid == filter->ignored || !process_read(process, "cmdline", &line))
        return false;
    auto_strings strings arguments = {0};
    for (const char *at = line.data; at < line.data + line.size; at += strlen(at) + 1) {
        if (strings_add(&arguments, at) < 0)
            return true;
    }
    return filter->wants_arguments(&arguments);
}

static int process_visit(void *context, const char *name, uint64_t number, mode_t type) {
    const search *all = context;
    auto_close int process =
        name[0] >= '1' && name[0] <= '9' ? directory_open(all->directory, name) : -1;
    if (process < 0 || !process_wanted(all->filter, process))
        return 0;
    int r = place_add(&(search){.directory = process, .out = all->out}, "cwd", number, type);
    auto_close int files = directory_open(process, "fd");
    if (r == 0 && files >= 0)
        r = directory_read(files, place_add, &(search){.directory = files, .out = all->out});
    return r == -ENOMEM ? r : 0;
}

int activity_places(const process_filter *filter, strings *out) {
    auto_close int processes = directory_open(AT_FDCWD, "/proc");
    return processes < 0
               ? processes
               : directory_read(processes, process_visit, &(search){filter, processes, out});
}

// The kernel signals a lease's holder when somebody waits, so the signal is one that does nothing.
static bool lease_set(int fd, int type) {
    return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, type) == 0;
}

// A read lease is refused while there is a writer.
bool activity_writes(int fd) {
    if (!lease_set(fd, F_RDLCK))
        return errno == EAGAIN;
    (void)fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

bool lease_take(int fd) {
    return lease_set(fd, F_WRLCK);
}

bool lease_wanted(int fd) {
    return fcntl(fd, F_GETLEASE) != F_WRLCK;
}
