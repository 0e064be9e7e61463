// Directories with entries left form one shared stack. A thread takes a batch of files or one
// subdirectory from the top, so the walk runs depth first, holds about depth times threads
// descriptors, and shares out a single huge directory too. A directory is held by the stack,
// by each batch in work and by each subdirectory; whoever drops the last hold leaves it.

#include "engine/walk.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

// A thread costs about as much as looking at this many entries, and each further one gains less.
enum {
    ENTRIES_PER_THREAD = 128
};

typedef struct walk walk;

typedef struct {
    walk *walk;
    size_t index;
    pthread_t thread;
} walker;

struct walk {
    const walk_visitor *visitor;
    void *context;
    const atomic_bool *stop;
    size_t batch_size, walkers_max;

    pthread_mutex_t lock;
    pthread_cond_t work;
    walk_directory *top;
    bool finished;
    size_t listed, idle, walker_count;
    walker walkers[WALK_THREADS_MAX];
};

static int entry_add(void *context, const char *name, uint64_t number, mode_t type) {
    walk_directory *self = context;
    if (type == 0) {
        inode info;
        int r = inode_stat(self->fd, name, &info);
        if (r < 0)
            return r == -ENOENT ? 0 : r;
        type = info.mode & S_IFMT;
        number = info.number;
    }
    if (array_reserve(&self->entries, &self->capacity, self->count + 1, sizeof(walk_entry)) < 0 ||
        buffer_append(&self->names, name, strlen(name) + 1) < 0)
        return -ENOMEM;
    self->entries[self->count++] = (walk_entry){.number = number, .type = type};
    return 0;
}

// Files first, so that few directories wait on the stack; then by inode, as they lie on disk.
static int entry_compare(const void *left, const void *right) {
    const walk_entry *a = left, *b = right;
    if (S_ISDIR(a->type) != S_ISDIR(b->type))
        return S_ISDIR(a->type) ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

static int listing_finish(walk_directory *self, int error) {
    if (error < 0)
        self->count = 0;
    const char *name = self->names.data;
    for (size_t i = 0; i < self->count; i++, name += strlen(name) + 1)
        self->entries[i].name = name;
    if (self->count > 1)
        qsort(self->entries, self->count, sizeof *self->entries, entry_compare);
    return error == -ENOENT ? 0 : error; // it was deleted meanwhile
}

int walk_list(walk_directory *directory) {
    return listing_finish(directory, directory_read(directory->fd, entry_add, directory));
}

int walk_list_names(walk_directory *directory, const strings *names) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < names->count; i++)
        r = entry_add(directory, names->items[i], 0, 0);
    return listing_finish(directory, r);
}

static void directory_release(walker *self, walk_directory *directory) {
    walk *shared = self->walk;
    while (directory && --directory->holds == 0) {
        if (shared->visitor->leave)
            shared->visitor->leave(shared->context, self->index, directory);
        walk_directory *parent = directory->parent;
        close(directory->fd);
        free(directory->entries);
        buffer_clear(&directory->names);
        free((char *)directory->path);
        free(directory);
        if (!(directory = parent)) {
            pthread_mutex_lock(&shared->lock);
            shared->finished = true;
            pthread_cond_broadcast(&shared->work);
            pthread_mutex_unlock(&shared->lock);
        }
    }
}

static void *walker_run(void *argument);

// With the lock held. A thread that cannot start only makes the walk slower.
static void walkers_recruit(walk *self) {
    if (self->idle > 0)
        pthread_cond_broadcast(&self->work);
    while (self->walker_count < self->walkers_max &&
           self->listed >
               self->walker_count * self->walker_count * self->walker_count * ENTRIES_PER_THREAD) {
        walker *added = &self->walkers[self->walker_count];
        *added = (walker){.walk = self, .index = self->walker_count};
        if (pthread_create(&added->thread, NULL, walker_run, added) == 0)
            self->walker_count++;
        else
            self->walkers_max = self->walker_count;
    }
}

// Takes `fd`, which may be a negative errno, and `path` over.
static int directory_enter(walker *self, walk_directory *parent, int opened, char *joined) {
    walk *shared = self->walk;
    auto_close int fd = opened;
    auto_free char *path = joined;
    if (fd < 0)
        return fd;
    auto_free walk_directory *made = calloc(1, sizeof *made + shared->visitor->state_size);
    int r = made && path ? inode_stat(fd, "", &made->info) : -ENOMEM;
    if (r < 0)
        return r;
    walk_directory *directory = pointer_take(&made);
    directory->parent = parent;
    directory->name = path_name(path);
    directory->path = pointer_take(&path);
    directory->fd = fd_take(&fd);
    directory->depth = parent ? parent->depth + 1 : 0;
    directory->state = directory + 1;
    directory->holds = 1;
    if (parent)
        parent->holds++;

    shared->visitor->enter(shared->context, self->index, directory);
    if (directory->count == 0) {
        directory_release(self, directory);
        return 0;
    }
    pthread_mutex_lock(&shared->lock);
    directory->below = shared->top;
    shared->top = directory;
    shared->listed += directory->count;
    walkers_recruit(shared);
    pthread_mutex_unlock(&shared->lock);
    return 0;
}

static void subdirectory_visit(walker *self, walk_directory *parent, const char *name) {
    int r = parent->depth >= WALK_DEPTH_MAX
                ? -ELOOP
                : directory_enter(self, parent, directory_open(parent->fd, name),
                                  path_join(parent->path, name));
    // A name that has gone, or now means something else, is like one made after the listing.
    if (r < 0 && r != -ENOENT && r != -ENOTDIR)
        self->walk->visitor->fail(self->walk->context, parent, name, r);
}

// Waits for entries to work on, and holds their directory. NULL once the walk is over.
static walk_directory *work_take(walk *self, const walk_entry **entries, size_t *count) {
    pthread_mutex_lock(&self->lock);
    for (self->idle++; !self->top && !self->finished;)
        pthread_cond_wait(&self->work, &self->lock);
    self->idle--;
    walk_directory *directory = self->top;
    if (directory) {
        const walk_entry *first = &directory->entries[directory->taken];
        size_t left = directory->count - directory->taken, size = 1;
        while (size < left && size < self->batch_size && !S_ISDIR(first[size].type))
            size++;
        directory->taken += size;
        if (size == left)
            self->top = directory->below; // and the stack's hold passes to the taker
        else
            directory->holds++;
        *entries = first;
        *count = size;
    }
    pthread_mutex_unlock(&self->lock);
    return directory;
}

static void *walker_run(void *argument) {
    walker *self = argument;
    walk *shared = self->walk;
    const walk_entry *entries;
    size_t count;
    for (walk_directory *directory; (directory = work_take(shared, &entries, &count));) {
        if (!*shared->stop && S_ISDIR(entries->type))
            subdirectory_visit(self, directory, entries->name);
        else if (!*shared->stop)
            shared->visitor->files(shared->context, self->index, directory, entries, count);
        directory_release(self, directory);
    }
    return NULL;
}

static size_t clamp(uint64_t value, size_t most) {
    return value < 1 ? 1 : value > most ? most : (size_t)value;
}

int walk_run(const walk_visitor *visitor, void *context, int fd, const char *path,
             const atomic_bool *stop) {
    // A visitor may hold a whole batch open, so both sizes follow the descriptor limit.
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return last_error();
    static atomic_long processors;
    if (processors <= 0)
        processors = sysconf(_SC_NPROCESSORS_ONLN);
    walk shared = {
        .visitor = visitor,
        .context = context,
        .stop = stop,
        .batch_size = clamp(descriptors.rlim_cur / 32, WALK_BATCH_MAX),
        .walkers_max = clamp((uint64_t)processors << visitor->waits,
                             clamp(descriptors.rlim_cur / 64, WALK_THREADS_MAX)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .walker_count = 1,
    };
    shared.walkers[0].walk = &shared;
    int r = directory_enter(&shared.walkers[0], NULL, directory_open(fd, "."), strdup(path));
    if (r < 0)
        return r;
    walker_run(&shared.walkers[0]);
    for (size_t i = 1; i < shared.walker_count; i++)
        pthread_join(shared.walkers[i].thread, NULL);
    return 0;
}

int walk_pin(const char *path) {
    auto_free char *copy = strdup(path);
    int fd = copy ? inode_pin(AT_FDCWD, "/") : -ENOMEM;
    char *rest = copy;
    for (const char *name; fd >= 0 && (name = strsep(&rest, "/"));) {
        if (name[0]) {
            auto_close int directory = fd;
            fd = inode_pin(directory, name);
        }
    }
    return fd;
}
