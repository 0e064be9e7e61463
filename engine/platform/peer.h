#pragma once

#include <sys/types.h>

// Who is at the other end of a Unix socket, as the kernel recorded it. 0 or a negative errno.
int peer_uid(int socket, uid_t *out);
