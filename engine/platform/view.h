#pragma once
// A process tree's own view of the files, in which some paths are empty.
// All of it is for a root process with one thread, which then starts the tree and answers for it.

#include <poll.h>

#include "engine/base/account.h"
#include "engine/base/failure.h"
#include "engine/base/list.h"

typedef struct {
    const account *user;
    const char *directory; // where the tree starts; a fresh home keeps it
    const strings *hide;   // absolute, and possibly through symlinks
    bool fresh_home;
} view_wish;

typedef struct view view;

enum {
    VIEW_FDS = 3,
    VIEW_CHECK_MS = 100 // call view_check() at least this often
};

// On success the caller has become a new process, with which the tree will end.
// From then on it must open no file, since it would wait for its own answer.
int view_enter(const view_wish *wish, view **out, failure *why);
// Where each of `hide` led, in the same order.
const strings *view_targets(const view *self);

// What to poll for; some descriptors may be negative.
void view_poll(const view *self, struct pollfd fds[VIEW_FDS]);
// Lets the tree open the files that it waits for, if the view holds. Otherwise gives the path that
// is no longer hidden, now and ever after. Trouble in checking counts as a loss.
const char *view_check(view *self);
// Kills every process of the tree. They are still to be waited for.
void view_end(view *self);
void view_free(view *self);

// For view_enter(): adds where `path` leads. Nothing in `needed`, which may be NULL, can be hidden.
int view_target_add(strings *targets, const char *path, const char *needed, failure *why);
