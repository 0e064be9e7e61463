#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Opens a directory to its group and to `reader`, for reading, and to nobody else. If `inherited`,
// they can also read what is made in it. 0 or a negative errno.
int lane_access_give(int fd, uid_t reader, bool inherited);
