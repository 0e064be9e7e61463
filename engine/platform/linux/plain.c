#include "engine/platform/plain.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "engine/base/cleanup.h"

// The owner first, so that the former one can no longer change the rest.
int plain_access_set(int fd, uid_t uid, gid_t gid, mode_t mode) {
    if (fchown(fd, uid, gid) < 0 ||
        (fremovexattr(fd, "system.posix_acl_access") < 0 && errno != ENODATA && errno != ENOTSUP))
        return last_error();
    return fchmod(fd, mode) < 0 ? last_error() : 0;
}
