#pragma once
// What making a view and watching it share.

#include <sys/types.h>

#include "engine/platform/view.h"

struct view {
    strings targets;
    strings names; // each path that must not lead to the real files
    bool *covered; // for each name: it must lead to a cover. Else it is gone with a parent.
    dev_t cover;   // the file system of the empty file and directory
    dev_t home;    // of the fresh home, or 0
    int moves;     // inotify, on every part of every name
    int *watches;  // for each name, the last watch that was added for it
    int mounts;    // the mount table
    int gate;      // fanotify, which holds each open until the view was checked
    const char *lost;
};

// Before the covers are mounted, and after.
int view_watch_names(view *self);
int view_watch_covers(view *self);
