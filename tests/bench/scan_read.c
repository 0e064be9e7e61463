// Reads every file below a directory with the scanner's own walk and block size, and nothing more.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/walk.h"

static atomic_bool failed;

static void directory_enter(void *context, size_t thread, walk_directory *directory) {
    failed |= walk_list(directory) < 0;
}

static void files_read(void *context, size_t thread, walk_directory *directory,
                       const walk_entry *entries, size_t count) {
    char block[256 << 10];
    for (size_t i = 0; i < count; i++) {
        if (!S_ISREG(entries[i].type))
            continue;
        auto_close int fd = regular_file_open(directory->fd, entries[i].name);
        ssize_t size;
        while ((size = read(fd, block, sizeof block)) > 0)
            continue;
        if (size < 0)
            failed = true;
    }
}

static void directory_fail(void *context, walk_directory *parent, const char *name, int error) {
    failed = true;
}

int main(int argc, char **argv) {
    walk_visitor visitor = {.enter = directory_enter, .files = files_read, .fail = directory_fail};
    return argc != 2 || walk_run(&visitor, NULL, open(argv[1], O_RDONLY), argv[1], &failed) < 0 ||
           failed;
}
