#include "engine/platform/confinement.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/fs.h"
#include "engine/platform/linux/fd_path.h"

#ifndef ST_NOSYMFOLLOW
#define ST_NOSYMFOLLOW 0x2000
#endif

int confinement_holds(int directory) {
    const unsigned long needed = ST_NOSYMFOLLOW | ST_NOSUID | ST_NODEV | ST_NOEXEC;
    inode info;
    struct statvfs volume;
    int r = inode_stat(directory, "", &info);
    if (r < 0 || fstatvfs(directory, &volume) < 0)
        return r < 0 ? r : last_error();
    return info.mount_top && (volume.f_flag & needed) == needed;
}

int confinement_is_public(int directory, const char *path) {
    auto_free char *theirs = text_format("/proc/1/root%s", path);
    if (!theirs)
        return -ENOMEM;
    auto_close int fd = inode_pin(AT_FDCWD, theirs);
    if (fd == -ENOENT)
        return 1;
    inode ours, seen;
    int r = fd < 0 ? fd : inode_stat(fd, "", &seen);
    if (r < 0 || (r = inode_stat(directory, "", &ours)) < 0)
        return r;
    return ours.device == seen.device && ours.number == seen.number ? confinement_holds(fd) : 1;
}

int confinement_add(int directory) {
    auto_close int tree = open_tree(
        directory, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    // As a peer of the mount beneath, it would put a hidden twin of each inner mount there.
    struct mount_attr limits = {.attr_set = MOUNT_ATTR_NOSYMFOLLOW | MOUNT_ATTR_NOSUID |
                                            MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC,
                                .propagation = MS_PRIVATE};
    if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &limits, sizeof limits) < 0 ||
        move_mount(tree, "", directory, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
        return last_error();
    return 0;
}

int confinement_remove(int directory) {
    return umount2(fd_path_of(directory).text, MNT_DETACH) < 0 ? last_error() : 0;
}
