#pragma once
// Which directory each watch is on. Call these with the guard's lock held.

#include "engine/guard/state.h"

watch *watches_find(guard *self, int id);
// 1 if it is new or differs, 0 if not, or a negative errno. Only a pass that may open a
// directory is `opening`.
int watches_add(guard *self, const pass_directory *directory, bool opening);
// Asks the kernel: 1, 0 or a negative errno.
int watches_cover(guard *self, const pass_directory *directory);
void watches_forget(guard *self, watch *gone);
// Removes those that the current full pass has not met.
void watches_sweep(guard *self);
void watches_clear(guard *self);
