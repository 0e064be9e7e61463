#pragma once
// More ways to run git for a lane, and to read what it prints.

#include "engine/workspace/lane.h"

#define OWNER_GIT(...) (&(lane_call){.as = AS_OWNER, .words = WORDS("git", __VA_ARGS__)})
#define AGENT_GIT(...) (&(lane_call){.as = AS_AGENT, .words = WORDS("git", __VA_ARGS__)})
#define AGENT_JJ(...) (&(lane_call){.as = AS_AGENT, .words = WORDS("jj", __VA_ARGS__)})

// Runs both at once, the second reading what the first prints.
int lane_pipe(lane_job *job, const lane *self, const lane_call *from, const lane_call *to,
              buffer *output);
// Adds to `env` what turns off each filter and hook that the configuration defines for `call`.
int lane_disarm(lane_job *job, const lane *self, const lane_call *call, strings *env);
// Changes the owner's refs at once, by `git update-ref --stdin` commands.
int lane_refs_update(lane_job *job, const lane *self, const char *commands, bool logged);
// 1 if the owner's refs or the lane's base reach every one of these commits, else 0.
int lane_commits_kept(lane_job *job, const lane *self, const strings *ids);
// 1 if `name` exists below `directory`, with no link on the way, else 0.
int entry_exists(const char *directory, const char *name);

// The piece of `text` that starts at `*at` and ends with `separator`, which is overwritten.
// NULL at the end.
char *piece_next(buffer *text, size_t *at, char separator);
#define pieces_foreach(piece, text, separator)                                    \
    for (size_t piece##_at = 0, piece##_once = 1; piece##_once; piece##_once = 0) \
        for (char *piece; (piece = piece_next(text, &piece##_at, separator));)

int words_add(strings *list, const char *const *words);

static inline const char *const *strings_words(const strings *list) {
    return (const char *const *)list->items;
}
