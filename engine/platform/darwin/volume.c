#include "engine/platform/volume.h"

#include <sys/acl.h>
#include <sys/mount.h>

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/permission_entry.h"

const system_directory system_directories[] = {
    {"/Users/Shared", PATH_ORDINARY},
    {"/Users", PATH_ORDINARY},
    {"/Volumes", PATH_ORDINARY},
    {"/private/tmp", PATH_ORDINARY},
    {"/private/var/tmp", PATH_ORDINARY},
    {"/opt/homebrew", PATH_PROGRAMS},
    {"/opt/local", PATH_PROGRAMS},
    {"/opt", PATH_ORDINARY},
    {"/Applications", PATH_PROGRAMS},
    {"/Library/Developer", PATH_PROGRAMS},
    {"/Library/Frameworks", PATH_PROGRAMS},
    {"/nix", PATH_PROGRAMS},
    {"/usr", PATH_PROGRAMS},
    {"/Library", PATH_SYSTEM},
    {"/System", PATH_SYSTEM},
    {"/bin", PATH_SYSTEM},
    {"/cores", PATH_SYSTEM},
    {"/dev", PATH_SYSTEM},
    {"/private", PATH_SYSTEM},
    {"/sbin", PATH_SYSTEM},
    {NULL, PATH_ORDINARY},
};

// Where ownership is ignored, as on a new external disk, every user owns every file.
int volume_check_acls(const char *path) {
    struct statfs volume;
    if (statfs(path, &volume) < 0)
        return last_error();
    if (volume.f_flags & MNT_IGNORE_OWNERSHIP || !(volume.f_flags & MNT_LOCAL))
        return -ENOTSUP;
    long kept = pathconf(path, _PC_EXTENDED_SECURITY_NP);
    return kept > 0 ? 0 : kept == 0 || errno == EINVAL ? -ENOTSUP : last_error();
}

static int entry_allows(acl_entry_t entry, acl_permset_mask_t rights) {
    acl_tag_t kind;
    acl_permset_mask_t given;
    if (acl_get_tag_type(entry, &kind) < 0 || acl_get_permset_mask_np(entry, &given) < 0)
        return last_error();
    return kind == ACL_EXTENDED_ALLOW && given & rights;
}

int volume_acl_exceeds_mode(const char *path, bool or_read) {
    acl_t acl = acl_get_link_np(path, ACL_TYPE_EXTENDED);
    if (!acl) // ENOENT is also what a file without an ACL gives
        return errno == ENOENT ? 0 : last_error();
    acl_permset_mask_t rights =
        or_read ? UINT64_MAX : MAY_CHANGE | MAY_GENERIC_ALL | MAY_GENERIC_WRITE;
    acl_entry_t entry;
    int r = 0;
    for (int which = ACL_FIRST_ENTRY; r == 0 && acl_get_entry(acl, which, &entry) == 0;
         which = ACL_NEXT_ENTRY)
        r = entry_allows(entry, rights);
    acl_free(acl);
    return r;
}
