// Turning packed-refs into loose refs, under git's own locks.
//
// `git pack-refs` deletes the loose refs after it has let go of packed-refs.lock. Removing the file
// then would lose them for good. With the lock in our hands no new run can get that far, and one
// that already has is found among the processes.

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/activity.h"
#include "engine/platform/flush.h"
#include "engine/shared/chore.h"

#define PACKED "packed-refs"
#define LOCK PACKED ".lock"
// A reader looks for the loose ref first and in the file second, and must find it in one.
#define READER_GRACE (20 * MILLISECOND)

enum {
    PACKED_MAX = 256 << 20
};

static bool program_is_git(const char *name) {
    return text_after(name, "git");
}

static bool arguments_pack(const strings *arguments) {
    strings_foreach(word, arguments) {
        if (TEXT_IS_ONE_OF(path_name(word), "pack-refs", "git-pack-refs", "optimize"))
            return true;
    }
    return false;
}

// Any repository's counts, since --git-dir lets it run from anywhere.
static int packers_check(uid_t agent, failure *why) {
    auto_strings strings places = {0};
    int r = activity_places(&(process_filter){program_is_git, arguments_pack, agent}, &places);
    return r == 0 && places.count > 0 ? failure_set(why, -EAGAIN, "git pack-refs is running") : r;
}

static int lock_take(const char *path, failure *why) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return failure_set(why, -EAGAIN, "git holds %s", path);
    return fd < 0 ? last_error() : fd;
}

static int parents_make(char *name) {
    for (char *slash = name; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (mkdir(name, 0777) < 0 && errno != EEXIST)
            return last_error();
    }
    return 0;
}

// With its lock held. 1 if the lock has become the ref.
static int ref_fill(int fd, const char *lock, const char *name, const char *id) {
    struct stat info;
    int r = lstat(name, &info) < 0 ? last_error() : 0;
    if (r == 0 && !S_ISDIR(info.st_mode))
        return 0;
    // git leaves empty directories behind.
    if (r == 0 ? rmdir(name) < 0 : r != -ENOENT)
        return last_error();
    return dprintf(fd, "%s\n", id) < 0 || rename(lock, name) < 0 ? last_error() : 1;
}

static int ref_write(char *name, const char *id, failure *why) {
    auto_free char *lock = text_format("%s.lock", name);
    int r = lock ? parents_make(name) : -ENOMEM;
    auto_close int fd = r < 0 ? r : lock_take(lock, why);
    if (fd < 0)
        return fd;
    if ((r = ref_fill(fd, lock, name, id)) <= 0)
        (void)unlink(lock);
    return r < 0 ? r : 0;
}

static int line_unpack(char *line, failure *why) {
    if (line[0] == '#' || line[0] == '^' || !line[0])
        return 0;
    size_t size = strspn(line, "0123456789abcdef");
    if ((size != 40 && size != 64) || !text_after(line + size, " refs/") || strstr(line, ".."))
        return failure_set(why, -EBADMSG, "it has a line that names no ref");
    line[size] = '\0';
    int r = ref_write(line + size + 1, line, why);
    return r < 0 && r != -EAGAIN
               ? failure_set(why, r, "cannot write %s: %s", line + size + 1, strerror(-r))
               : r;
}

static int refs_unpack(int lock, failure *why) {
    auto_buffer buffer text = {0};
    int r = chore_file_read(".", PACKED, PACKED_MAX, &text);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    if (strlen(text.data) != text.size)
        return failure_set(why, -EBADMSG, "it is not text");
    for (char *rest = text.data, *line; r == 0 && (line = strsep(&rest, "\n"));)
        r = line_unpack(line, why);
    if (r < 0 || (r = volume_flush(lock)) < 0)
        return r;
    clock_pause(READER_GRACE);
    return unlink(PACKED) < 0 ? last_error() : 0;
}

int chore_unpack_refs(const strings *words, strings *answer, failure *why) {
    (void)answer;
    if (words->count != 2 || chdir(words->items[0]) < 0)
        return words->count != 2 ? -EINVAL : last_error();
    auto_close int lock = lock_take(LOCK, why);
    if (lock < 0)
        return lock;
    int r = packers_check((uid_t)strtoul(words->items[1], NULL, 10), why);
    if (r == 0)
        r = refs_unpack(lock, why);
    return unlink(LOCK) < 0 && r == 0 ? last_error() : r;
}
