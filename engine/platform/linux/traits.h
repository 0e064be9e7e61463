#pragma once

#include <stdbool.h>

#include "engine/platform/linux/permission_entry.h"

#define DEFAULT_CONFIG "/etc/isolation/host.json"
#define DEFAULT_STATE "/var/lib/isolation"
#define DEFAULT_SOCKET "/run/isolation/isolation.sock"
#define CLAUDE_MANAGED_DIRECTORY "/etc/claude-code"
#define AGENT_PATH "/usr/local/bin:/usr/bin:/bin"
#define TOOL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Whether the mode's group bits bound what the entries of an ACL give.
#define PERMISSIONS_HEED_MODE true
// Whether process_forgo_privilege() can work.
#define PROCESS_CAN_FORGO_PRIVILEGE true

#define RECEIVE_CLOSE_ON_EXEC MSG_CMSG_CLOEXEC
#define STAT_CHANGED st_ctim

#define ACL_SHOW_COMMAND "getfacl"
#define ACL_EDIT_COMMAND "setfacl"
#define USER_DELETE_COMMAND "userdel --remove"
#define GROUP_DELETE_COMMAND "groupdel"
#define REMEDY_FOR_NO_ACLS "mount it with the `acl` option, or move the root to another file system"
// What to do when root is given EPERM: in changing an ACL, and in anything else, if known.
#define REMEDY_FOR_ACL_EPERM "if it is immutable, lift that (chattr -i) for one apply"
#define REMEDY_FOR_EPERM NULL

enum {
    NAME_BYTES_MAX = 255
};

typedef struct {
    char unused;
} name_room;

// The one spelling of all the names that a file system takes for this one.
static inline const char *name_fold(const char *name, name_room *room) {
    (void)room;
    return name;
}

// How the directory spells the name by which `pinned` was found.
static inline const char *name_as_stored(int pinned, const char *name, name_room *room) {
    (void)pinned;
    (void)room;
    return name;
}
