#pragma once
// A parallel walk over a tree, by descriptor. It follows no symlink and does not recurse.

#include <stdatomic.h>
#include <stddef.h>

#include "engine/base/list.h"
#include "engine/platform/fs.h"

enum {
    WALK_THREADS_MAX = 8,
    WALK_BATCH_MAX = 32,
    WALK_DEPTH_MAX = 2048
};

typedef struct {
    const char *name;
    uint64_t number;
    mode_t type;
} walk_entry;

typedef struct walk_directory {
    struct walk_directory *parent; // NULL at the top
    const char *path, *name;
    int fd;
    inode info;
    unsigned depth;
    void *state; // the visitor's own, zeroed

    // The walk's own.
    walk_entry *entries;
    size_t count, capacity, taken;
    buffer names;
    atomic_size_t holds;
    struct walk_directory *below;
} walk_directory;

// Calls come from several threads at once; `thread` is below WALK_THREADS_MAX, and 0 is the
// caller's.
typedef struct {
    size_t state_size;
    // Nothing below the directory is visited unless this calls walk_list() or walk_list_names().
    void (*enter)(void *context, size_t thread, walk_directory *directory);
    // Some of its entries that are no directories, WALK_BATCH_MAX at most.
    void (*files)(void *context, size_t thread, walk_directory *directory,
                  const walk_entry *entries, size_t count);
    // After all below it. May be NULL.
    void (*leave)(void *context, size_t thread, walk_directory *directory);
    // Entry `name` of `parent` could not be entered. -ELOOP is a tree that is too deep.
    void (*fail)(void *context, walk_directory *parent, const char *name, int error);
    bool waits; // for other processes, so that two threads for each core keep them all busy
} walk_visitor;

int walk_list(walk_directory *directory);
// Lists only those of `names` that exist.
int walk_list_names(walk_directory *directory, const strings *names);

// Walks the directory that `fd` holds or pins, which is known as `path`. Once `stop` is set,
// nothing more is entered. An error means that the top could not be entered.
int walk_run(const walk_visitor *visitor, void *context, int fd, const char *path,
             const atomic_bool *stop);

// Pins what an absolute path of any length names, following no symlink on the way.
int walk_pin(const char *path);
