#pragma once
// The lane's work as the owner's git sees it. The agent's git only supplies a pack, which the
// owner's checks in a quarantine; so what `diff` shows is what that commit holds, and no less.

#include "engine/workspace/lane.h"

// The top tree, or a submodule that the work moves.
typedef struct {
    const lane *tree;
    char *prefix; // "" or the submodule's path and a slash
    object_id from, tip;
} review_part;

typedef struct {
    lane_job *job;
    lane *subject;
    lane_list modules;
    review_part *parts; // the top first
    size_t count, capacity;
    char *quarantine; // or NULL
    json_t *files;    // [{"path", "change", "control"}]
    bool unsaved, conflicted;
} review;

// Asks the lane for its tip.
int review_begin(review *self, lane_job *job, lane *subject);
// Takes the work into the quarantine, and lists what it changes.
int review_examine(review *self);
void review_end(review *self);
#define auto_review __attribute__((cleanup(review_end)))

// What lets the owner's git see a part's quarantined objects.
int review_environment(const review *self, const review_part *part, strings *env);
int review_run(const review *self, const review_part *part, lane_call call, buffer *output);
// Sets "commit", "base", "commits", "files" and "control".
int review_fields_add(const review *self, json_t *answer);
