#pragma once
// The stages of policy_load(). One that gives -EINVAL has filled in `why`; with any other error
// it may have left `why` empty.

#include "engine/declaration/policy.h"

// From `self->merged`: the accounts, then the paths and patterns.
int actors_load(policy *self, failure *why);
int layout_load(policy *self, failure *why);
// Looks up the user that `key` names, and makes their home canonical.
int actor_find(const char *key, const char *name, account *out, failure *why);

// These two name the file in `why`, whatever the error.
// Refuses a place for the declaration that anybody but root can write.
int policy_check_place(const char *path, failure *why);
// All of policy_load() that follows reading the file.
int policy_parse(const char *path, const char *text, size_t size, policy **out, failure *why);
