#include "engine/platform/flush.h"

#include "engine/base/cleanup.h"

int volume_flush(int fd) {
    return syncfs(fd) < 0 ? last_error() : 0;
}
