#pragma once

#include <sys/types.h>

// Gives an open inode this owner and mode, and no ACL that would say otherwise. 0 or -errno.
int plain_access_set(int fd, uid_t uid, gid_t gid, mode_t mode);
