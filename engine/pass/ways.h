#pragma once
// The way down to each root and share.
//
// Letting the agent through a directory lets it reach every other entry by name. So the owner's
// home, each directory that had to be opened, and all below them on the way are fenced: the agent
// may pass, and is denied each entry that does not lead on.

#include "engine/pass/target.h"

// Fills in the pass's tops and ways.
int ways_survey(pass *self);
const way *ways_find(const pass *self, const char *path);
// Whether `path` is, or lies in, an entry that a fence of this pass closes.
bool ways_close(const pass *self, const char *path);

void ways_watch(pass *self);
void ways_fence(pass *self);
// Just one entry of a fenced way.
void ways_fence_entry(pass *self, const char *directory, const char *name);
// Last of all, and from the inside out.
void ways_open(pass *self);
