#include "engine/platform/volume.h"

#include <sys/mount.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

// The first match counts, and says what lies inside.
static const struct {
    const char *path;
    path_kind inside;
} directories[] = {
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
};

path_kind volume_path_kind(const char *path) {
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        const char *below = path_below(path, directories[i].path);
        if (below)
            return below[0] ? directories[i].inside : PATH_SYSTEM_TOP;
    }
    return text_equal(path, "/") ? PATH_SYSTEM_TOP : PATH_ORDINARY;
}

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
