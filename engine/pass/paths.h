#pragma once
// Coming to single paths, where the walk comes to all.

#include "engine/pass/target.h"

// Visits each and what is below it, those of one directory together. It sorts `paths`.
int paths_visit(pass *self, strings *paths);
// Follows the pointers that have turned up, and comes back to what was put off.
void paths_visit_leftovers(pass *self);
