#pragma once
// A secret that git or jj holds can be read from the object store, whatever its file's ACL says.
// What is tracked, staged, stashed or snapshotted is searched; older history is not.

#include "engine/pass/target.h"

// Notes a git-dir that the agent can read, and the pointer file that names it, or NULL.
int holdings_note(pass *self, const char *git_dir, const char *named_by);
// After the walk, since git runs only if that found no intrusion.
void holdings_search(pass *self);
void holdings_clear(pass *self);
