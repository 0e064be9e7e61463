#pragma once
// Whole-file reading and writing. All return 0 or a negative errno.

#include <sys/types.h>

#include "engine/base/list.h"

// Appends all that `fd` gives to `out`, which then has data even if empty. -EFBIG past `limit`.
int fd_read_all(int fd, size_t limit, buffer *out);
int fd_write_all(int fd, const void *bytes, size_t size);
int file_read(const char *path, size_t limit, buffer *out);
// Replaces `path` atomically and durably. Only for directories that the agent cannot write.
int file_replace(const char *path, const void *bytes, size_t size, mode_t mode);
// Like `mkdir -p`: `path` gets exactly `mode` if it is made here, and missing parents get 0755.
int directory_ensure(const char *path, mode_t mode);
