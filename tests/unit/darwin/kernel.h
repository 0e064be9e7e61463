#pragma once
// A model of how macOS reads and hands on an ACL, from the rules of xnu's kauth_acl_evaluate()
// and kauth_acl_inherit(). It is no evidence of what a Mac does beyond those rules.

#include "engine/platform/permissions.h"

typedef struct {
    inode info;
    permissions acl;
} node;

// Whether a user who does not own it, and whose only group is `gid`, has that one right.
bool kernel_allows(const node *file, uid_t uid, gid_t gid, uint32_t right);
node kernel_create(const node *directory, mode_t mode);
