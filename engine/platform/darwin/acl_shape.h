#pragma once
// What else the macOS code asks of an ACL. These functions are pure.

#include "engine/platform/permissions.h"

// Whether an entry gives somebody a right to change the inode that `user` has not been denied.
bool permissions_may_let_change(const permissions *self, uid_t user);
// Makes it the ACL by which `reader` can read a directory and, if `inherited`, all made in it.
void permissions_for_reader(permissions *self, uid_t reader, bool inherited);
