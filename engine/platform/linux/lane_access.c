#include "engine/platform/lane_access.h"

#include "engine/platform/permissions.h"

int lane_access_give(int fd, uid_t reader, bool inherited) {
    const uint16_t look = MAY_READ | MAY_EXECUTE;
    permissions before, after = {0};
    inode info;
    int r = inode_stat(fd, "", &info);
    if (r < 0 || (r = permissions_read(fd, &info, &before)) < 0)
        return r;
    const uint8_t last = inherited ? LIST_DEFAULT : LIST_ACCESS;
    for (uint8_t list = LIST_ACCESS; list <= last; list++) {
        after.entries[after.count++] = (permission_entry){list, TAG_OWNER, look | MAY_WRITE, 0};
        after.entries[after.count++] = (permission_entry){list, TAG_USER, look, reader};
        after.entries[after.count++] = (permission_entry){list, TAG_OWNING_GROUP, look, 0};
        after.entries[after.count++] = (permission_entry){list, TAG_MASK, look, 0};
        after.entries[after.count++] = (permission_entry){list, TAG_OTHER, 0, 0};
    }
    return permissions_write(fd, &before, &after);
}
