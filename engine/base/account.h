#pragma once
// Users and groups as the system's databases give them now.

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    char *name, *home, *shell, *comment;
    uid_t uid;
    gid_t gid;
    gid_t *groups; // all of them, the primary one included
    size_t group_count;
} account;

// These give -ENOENT for an unknown name or id.
int account_by_name(const char *name, account *out);
int account_by_uid(uid_t uid, account *out);
int group_by_name(const char *name, gid_t *out);

bool account_in_group(const account *self, gid_t gid);
void account_clear(account *self);
#define auto_account __attribute__((cleanup(account_clear)))
