#pragma once
// What kind of account or group one is. Questions give 1 for yes, 0 for no, or a negative errno.

#include "engine/base/account.h"

// How the comment of an account starts once `provision` has created or adopted it.
#define LOGIN_AGENT_MARK "Isolation agent"

extern const uid_t login_first_person_uid;

bool login_is_provisioned(const account *user);
// Whether the account looks just as `provision` creates one, and unlike one that it has adopted.
int login_was_created(const account *agent);
// One that the system's own programs run as, such as daemon or nobody.
bool login_is_reserved(const account *user);
// An empty password is usable too. Only root can tell.
int login_has_password(const account *user);
int login_has_ssh_keys(const account *user);
// Where a new account of that name gets its home. NULL without memory.
char *login_new_home(const char *name);

// -ENOENT if the group has no name.
int login_group_name(gid_t gid, char **name);
// Whether membership leads to root, or to everybody's data.
bool login_group_is_privileged(const char *name);
// Whether a user not named `except` has this primary group. Yes sets `name`.
int login_find_by_primary_group(gid_t gid, const char *except, char **name);

// The umask of our nearest ancestor process that is wholly this user's, or -ENOENT.
int login_caller_umask(uid_t uid, mode_t *out);
