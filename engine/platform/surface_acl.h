#pragma once
// The entries of a shared store's write surface. These functions are pure.

#include "engine/platform/permissions.h"

// What is born in a directory of the surface. The owner can always use it, whoever makes it.
typedef enum {
    BORN_READABLE,    // git's objects and refs
    BORN_DIRECTORIES, // the same, and the owner can write in a directory that the agent makes
    BORN_WRITABLE,    // jj's files, since both users open its locks for writing
} surface_birth;

// A directory in which the agent can create and delete.
void surface_acl_open(permissions *self, const inode *info, const boundary_ids *ids,
                      surface_birth birth);
// Takes only the agent's right to write away.
void surface_acl_shut(permissions *self, const boundary_ids *ids);
// A file that both users can read, and nobody else who could not before.
void surface_acl_widen(permissions *self, const inode *info, const boundary_ids *ids);
// A file of the owner's that the walk takes for shared, or again for private.
void surface_acl_publish(permissions *self, const inode *info, const boundary_ids *ids,
                         bool published);
// Whether it has inherited from the surface.
bool surface_acl_marks(const permissions *self, const boundary_ids *ids);
// Takes out all that it inherited from the surface, and the boundary's own entries.
void surface_acl_strip(permissions *self, const boundary_ids *ids);
