// FSEvents, since kqueue needs a descriptor for each file and does not say which name changed.
// Its events name paths, so a watch is a directory's path, and holds while that directory is there.
// A process has one watcher at a time.

#include "engine/platform/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/table.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/fsevents.h"
#include "engine/platform/process.h"

// Most of "/" really lies here, and is named either way.
#define DATA_VOLUME "/System/Volumes/Data"

enum {
    WAITING_MAX = 4 << 20
};

typedef struct {
    int id;
    ino_t number;
    bool with_writes;
    UT_hash_handle hh, by_id;
    char path[];
} place;

// In `waiting`, each is followed by its name.
typedef struct {
    event_kind kind;
    int watch;
    bool is_directory;
} notice;

static struct {
    pthread_mutex_t lock;
    int bell; // has a byte in it while anything waits
    int last_id;
    place *by_path, *by_id;
    buffer waiting;
    bool rung, lost;
} state = {PTHREAD_MUTEX_INITIALIZER, .bell = -1};

static void bell_ring(void) {
    if (!state.rung)
        state.rung = write(state.bell, "", 1) == 1;
}

static void notice_add(event_kind kind, int watch, const char *name, bool is_directory) {
    state.lost =
        state.lost || state.waiting.size > WAITING_MAX ||
        buffer_append(&state.waiting, &(notice){kind, watch, is_directory}, sizeof(notice)) < 0 ||
        buffer_append(&state.waiting, name, strlen(name) + 1) < 0;
    bell_ring();
}

static const char *path_plain(const char *path) {
    const char *below = text_after(path, DATA_VOLUME);
    return below && below[0] == '/' ? below : path;
}

static place *place_find(const char *path, size_t size) {
    place *found;
    HASH_FIND(hh, state.by_path, path, size, found);
    return found;
}

static void place_drop(place *gone) {
    HASH_DELETE(hh, state.by_path, gone);
    HASH_DELETE(by_id, state.by_id, gone);
    free(gone);
}

static void place_lose(place *gone) {
    notice_add(EVENT_UNWATCHED, gone->id, "", true);
    place_drop(gone);
}

// Nothing was heard below a directory while it was away, even if it has come back.
static void places_lose_below(const char *path) {
    place *each, *next;
    HASH_ITER(hh, state.by_path, each, next) {
        if (path_below(each->path, path))
            place_lose(each);
    }
}

// The flags do not say in which order things happened, so what is there now decides. Nothing is
// said to be created, since it may have been replaced since by a file that was not born closed.
static void change_note(const char *path, uint32_t flags) {
    const char *name = path_name(path);
    size_t size = (size_t)(name - path);
    place *own = place_find(path, strlen(path));
    const place *above = size > 0 && name[0] ? place_find(path, size > 1 ? size - 1 : 1) : NULL;
    if (!own && !above)
        return;
    bool named = flags & (FSEVENT_CREATED | FSEVENT_CLONED | FSEVENT_RENAMED | FSEVENT_REMOVED);
    struct stat now = {0};
    bool gone = named && lstat(path, &now) < 0 && errno == ENOENT;
    bool directory = flags & FSEVENT_DIRECTORY || S_ISDIR(now.st_mode);
    if (above && named)
        notice_add(gone ? EVENT_LEFT : EVENT_ARRIVED, above->id, name, directory);
    if (above && !gone && flags & FSEVENT_MODIFIED && above->with_writes)
        notice_add(EVENT_WRITTEN, above->id, name, directory);
    if (above && !named && flags & FSEVENT_ATTRIBUTES)
        notice_add(EVENT_ATTRIBUTES, above->id, name, directory);
    if (own && flags & FSEVENT_RENAMED)
        places_lose_below(path);
    else if (own && named && now.st_ino != own->number)
        place_lose(own);
}

static void fsevent_hear(const char *path, uint32_t flags) {
    pthread_mutex_lock(&state.lock);
    if (flags & (FSEVENT_LOST | FSEVENT_MOUNTS)) {
        state.lost = true;
        bell_ring();
    } else {
        change_note(path_plain(path), flags);
    }
    pthread_mutex_unlock(&state.lock);
}

int watcher_open(void) {
    auto_close int ear = -1, bell = -1;
    int r = process_pipe(&ear, &bell);
    if (r < 0)
        return r;
    if (fcntl(ear, F_SETFL, O_NONBLOCK) < 0 || fcntl(bell, F_SETNOSIGPIPE, 1) < 0)
        return last_error();
    pthread_mutex_lock(&state.lock);
    while (state.by_path)
        place_drop(state.by_path);
    buffer_clear(&state.waiting);
    state.rung = state.lost = false;
    fd_release(&state.bell);
    state.bell = fd_take(&bell);
    pthread_mutex_unlock(&state.lock);
    return (r = fsevents_start(fsevent_hear)) < 0 ? r : fd_take(&ear);
}

static place *place_new(const char *path, ino_t number) {
    size_t size = strlen(path);
    auto_free place *made = calloc(1, sizeof *made + size + 1);
    if (!made)
        return NULL;
    made->id = state.last_id = state.last_id % INT_MAX + 1;
    made->number = number;
    memcpy(made->path, path, size);
    HASH_ADD_KEYPTR(hh, state.by_path, made->path, size, made);
    if (!made->hh.tbl)
        return NULL;
    HASH_ADD(by_id, state.by_id, id, sizeof made->id, made);
    if (made->by_id.tbl)
        return pointer_take(&made);
    HASH_DELETE(hh, state.by_path, made);
    return NULL;
}

int watcher_add(int watcher, int directory, bool with_writes) {
    (void)watcher;
    char full[PATH_MAX];
    struct stat status;
    if (fcntl(directory, F_GETPATH, full) < 0 || fstat(directory, &status) < 0)
        return last_error();
    const char *path = path_plain(full);
    pthread_mutex_lock(&state.lock);
    place *found = place_find(path, strlen(path));
    if (found && found->number != status.st_ino)
        place_lose(pointer_take(&found));
    if (found || (found = place_new(path, status.st_ino)))
        found->with_writes |= with_writes;
    int id = found ? found->id : -ENOMEM;
    pthread_mutex_unlock(&state.lock);
    return id;
}

void watcher_remove(int watcher, int watch) {
    (void)watcher;
    place *found;
    pthread_mutex_lock(&state.lock);
    HASH_FIND(by_id, state.by_id, &watch, sizeof watch, found);
    if (found)
        place_drop(found);
    pthread_mutex_unlock(&state.lock);
}

const char *watcher_remedy(int error) {
    return error == -EIO ? "see that fseventsd is running, or restart the Mac" : NULL;
}

int watcher_read(int watcher, event_handler *handle, void *context) {
    fsevents_flush();
    pthread_mutex_lock(&state.lock);
    auto_buffer buffer taken = state.waiting;
    bool lost = state.lost;
    char byte;
    int r = state.rung && read(watcher, &byte, 1) < 0 ? last_error() : 0;
    state.waiting = (buffer){0};
    state.rung = state.lost = false;
    pthread_mutex_unlock(&state.lock);
    if (lost)
        handle(context, &(watch_event){.kind = EVENT_OVERFLOW, .watch = -1, .name = ""});
    for (size_t at = 0; at + sizeof(notice) < taken.size;) {
        notice next;
        memcpy(&next, taken.data + at, sizeof next);
        const char *name = taken.data + at + sizeof next;
        at += sizeof next + strlen(name) + 1;
        handle(context, &(watch_event){next.kind, next.watch, name, next.is_directory});
    }
    return r < 0 ? r : lost || taken.size > 0;
}

int mounts_watch(void) {
    return -ENOTSUP;
}

int mounts_list(strings *out) {
    auto_free struct statfs *mounts = NULL;
    int count = getmntinfo_r_np(&mounts, MNT_NOWAIT), r = count > 0 ? 0 : last_error();
    for (int i = 0; r == 0 && i < count; i++)
        r = strings_add(out, mounts[i].f_mntonname);
    return r;
}
