#pragma once
// engine/platform/linux/traits.h says what each of these means.

#include <stdbool.h>

#include "engine/platform/darwin/permission_entry.h"

// /etc and /var are symlinks, which a path that we hold by descriptor may not cross.
#define DEFAULT_CONFIG "/private/etc/isolation/host.json"
#define DEFAULT_STATE "/private/var/db/isolation"
#define DEFAULT_SOCKET "/private/var/run/isolation.sock"
#define CLAUDE_MANAGED_DIRECTORY "/Library/Application Support/ClaudeCode"
#define AGENT_PATH "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"
// Homebrew's directories are not root's, so they come after all that root runs.
#define TOOL_PATH "/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin:/usr/local/bin"

#define PERMISSIONS_HEED_MODE false
#define PROCESS_CAN_FORGO_PRIVILEGE false

#define RECEIVE_CLOSE_ON_EXEC 0 // there is no such flag, but each child seals its descriptors
#define STAT_CHANGED st_ctimespec

#define ACL_SHOW_COMMAND "ls -led"
#define ACL_EDIT_COMMAND "chmod +a"
#define USER_DELETE_COMMAND "sysadminctl -deleteUser"
#define GROUP_DELETE_COMMAND "dseditgroup -o delete"
#define REMEDY_FOR_NO_ACLS "move the root to a local APFS volume that does not ignore ownership"
#define REMEDY_FOR_EPERM \
    "grant Full Disk Access to isolationd, in System Settings > Privacy & Security"
#define REMEDY_FOR_ACL_EPERM \
    REMEDY_FOR_EPERM "; if it is locked, lift that (chflags nouchg) for one apply"

#ifdef __APPLE__
extern char **environ; // which none of its headers declares
#endif

// APFS allows 255 characters, not bytes, and folding can triple their size.
enum {
    NAME_BYTES_MAX = 3071
};

typedef struct {
    char text[NAME_BYTES_MAX + 1];
} name_room;

const char *name_fold(const char *name, name_room *room);
const char *name_as_stored(int pinned, const char *name, name_room *room);
