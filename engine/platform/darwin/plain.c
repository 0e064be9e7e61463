#include "engine/platform/plain.h"

#include "engine/base/cleanup.h"
#include "engine/platform/permissions.h"

// The owner first, so that the former one can no longer change the rest.
int plain_access_set(int fd, uid_t uid, gid_t gid, mode_t mode) {
    permissions before;
    int r = fchown(fd, uid, gid) < 0 ? last_error() : permissions_read(fd, NULL, &before);
    if (r < 0 || (r = permissions_write(fd, &before, &(permissions){0})) < 0)
        return r;
    return fchmod(fd, mode) < 0 ? last_error() : 0;
}
