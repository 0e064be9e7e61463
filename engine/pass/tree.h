#pragma once
// The walk that serves every step.

#include "engine/pass/zone.h"

// A root or share, which may be a single file.
void tree_walk_top(pass *self, const char *top);
// Some entries of a directory in a root or share, and all below them.
void tree_walk_entries(pass *self, const char *directory, const strings *names);
// A directory that is reached from outside the walk, such as the vault or a hooks directory.
void tree_walk_zone(pass *self, int fd, const char *path, const zone *where);

// Looks at some files of one directory. False if one may be open to the agent and must not be.
// In a `hostile` directory the agent may be swapping names.
bool tree_files_settle(scout *self, const zone *where, int fd, const char *directory, bool hostile,
                       const walk_entry *entries, size_t count);
