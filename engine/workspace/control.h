#pragma once
// Which of the changed files the owner's tools would obey once the work is merged.

#include "engine/workspace/review.h"

// Whether this path of the repository has a control name, or is at, above or below one of
// `pointed`.
bool path_is_control(const globs *names, const char *repository, const strings *pointed,
                     const char *path);
// Adds where `target` leads from `directory`, relative to the repository, if that is within it.
// It goes by the text alone, since the files may exist only in a commit.
int pointed_add(strings *pointed, const char *repository, const char *directory,
                const char *target);
// What core.hooksPath, git's includes and the links among control files lead to.
int pointed_list(const review *seen, const review_part *part, strings *out);
