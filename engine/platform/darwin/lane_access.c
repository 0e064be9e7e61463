#include "engine/platform/lane_access.h"

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/acl_shape.h"

// The group needs no entry: on macOS what is made in a directory gets the directory's group.
int lane_access_give(int fd, uid_t reader, bool inherited) {
    permissions before, after;
    inode info;
    int r = inode_stat(fd, "", &info);
    if (r < 0 || (r = permissions_read(fd, &info, &before)) < 0)
        return r;
    permissions_for_reader(&after, reader, inherited);
    if ((r = permissions_write(fd, &before, &after)) < 0)
        return r;
    return fchmod(fd, S_IRWXU | S_IRGRP | S_IXGRP) < 0 ? last_error() : 0;
}
