#pragma once
// Chores read and write the contents of a store's files, which root does not do itself. Each runs
// in this program started anew as the owner or the agent, and finishes even if the service ends.

#include "engine/base/account.h"
#include "engine/base/failure.h"
#include "engine/base/list.h"

#define CHORE_OPTION "--chore"

// Gives 0 or a negative errno. It may fill in `why`.
typedef int chore(const strings *words, strings *answer, failure *why);

// Words: the git-dir, and the agent's uid. -EAGAIN while git is at work on the refs.
chore chore_unpack_refs;
// Words: a .jj/repo, which may be a workspace's pointer. Answers with the store and its git-dir,
// then the name and the path of each workspace that the store lists and that exists.
chore chore_list_workspaces;
// Words: "check", "fix" or "undo", the store, its git-dir and its repository. Answers with each
// path in the agent's home that is not, or was not, as it should be.
chore chore_configure_agent;
// Words: the store, the names of the agent's workspaces, "", and operations' ids. Answers for each
// with what it did to the owner's part of the view, or "".
chore chore_judge_operations;

int chore_run(chore *which, const account *as, const char *const *words, strings *answer,
              failure *why);
int chore_main(const char *user, const char *number);

// Reads a regular file, and neither follows a link nor waits for anything else.
int chore_file_read(const char *directory, const char *name, size_t limit, buffer *out);
