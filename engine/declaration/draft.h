#pragma once
// The first declaration of a host, as `init` writes it.

#include "engine/base/failure.h"
#include "engine/base/list.h"

typedef struct {
    const char *path;
    const char *owner;
    const char *agent; // or NULL for the default
    strings roots;     // as typed: relative to the working directory, or starting with "~/"
    strings readers;
} draft_request;

// Writes the declaration with the owner's umask and a `share` entry for each toolchain found,
// but only if policy_load() and policy_check_roots() accept it. An existing one gives -EEXIST.
int draft_write(const draft_request *request, failure *why);
