#pragma once

// Makes all that was written to the file system of `fd` durable. 0 or a negative errno.
int volume_flush(int fd);
