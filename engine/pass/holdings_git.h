#pragma once
// Asking git what a repository holds. Git runs as the owner, and runs nothing that the repository
// configures: a cloned tree can carry a git-dir of a stranger's making.
// Calls give 0 or a negative errno; after -EBADMSG `why` has git's own words.

#include "engine/pass/pass.h"
#include "engine/scan/content.h"

typedef struct {
    pass_memory *memory;
    const policy *rules;
    const char *git_dir;
    const char *tree_state; // of the jj workspace on it, or NULL
} held_store;

// `how` is "tracked", "staged", "stashed" or "snapshotted by jj".
typedef int held_file_handler(void *context, const char *how, const char *id, const char *path);

// -ENOTDIR if git does not take it for a repository.
int held_files_list(const held_store *store, held_file_handler *found, void *context, failure *why);
// Gives "ID RULE\0" for each of the blobs, given one to a line, that holds a secret.
int held_blobs_judge(const held_store *store, const char *ids, buffer *out, failure *why);
// The worker's side of that.
int held_blobs_serve(const work *request, buffer *reply);
