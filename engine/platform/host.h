#pragma once
// Changing accounts, and the system's own ways to more privilege.
// Questions give 1 for yes, 0 for no, or a negative errno.

#include "engine/base/account.h"
#include "engine/base/failure.h"
#include "engine/base/list.h"

// Each of these runs the system's tool, and on failure may give that tool's words in `why`.
int host_group_create(const char *group, failure *why);
int host_member_add(const char *user, const char *group, failure *why);
// Locked, hidden from login screens, with a home of its own and no subordinate ids.
int host_agent_create(const char *name, const char *group, failure *why);
// Locks an account, marks it as provisioned and sets its primary group.
int host_agent_adopt(const account *agent, const char *group, failure *why);
int host_subordinates_remove(const account *agent, failure *why);

// Whether it has a range of subordinate uids or gids. -ENOTSUP: a directory service keeps them.
int host_has_subordinates(const account *agent);
// Whether users are kept from linking files that they cannot write. -ENOTSUP: no setting can.
int host_protects_hard_links(void);
extern const char host_hard_link_setting[], host_hard_link_fix[];

// The name service takes a file that it failed to read for one without the entry. These two read
// the local files themselves, so that such a failure cannot hide anything.
int host_lists_user(const char *name);
// Adds the name and then the gid, in decimal, of each local group that the user is in.
int host_local_groups(const account *user, strings *out);

// The sources that the name service consults for a database; none if it has no line for it.
int host_name_sources(const char *database, strings *out);
extern const char host_name_service_file[];
