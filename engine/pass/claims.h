#pragma once

#include "engine/pass/target.h"

// A claim keeps an inode closed under all its names, or a path closed for each inode it gets.
typedef enum {
    CLAIM_MET = 1,  // if it is fresh, the running whole pass has seen to it
    CLAIM_RESERVED, // declared secret or linked to as one, and not there yet
} claim_kind;

int claim_inode(const pass *self, const inode *info);
int claim_path(const pass *self, const char *path, claim_kind kind);
int claim_find(const pass *self, const target *found, mark *out);

typedef enum {
    CLAIM_NONE,
    CLAIM_SECRET,
    CLAIM_ELSEWHERE, // another part of this pass sees to it, or will
} claim_ruling;

// For a target that would be shared, going by its own name. Gives a ruling or a negative errno.
int claim_rule(pass *self, const target *found);
