// The first byte picks the kind of file.

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/pass/readings.h"
#include "engine/platform/process.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    pointer_kind kind = POINTER_GIT_CONFIG + data[0] % (POINTER_SECRET - POINTER_GIT_CONFIG);
    auto_close int fd = process_scratch_file();
    HOLDS(fd_write_all(fd, data + 1, size - 1) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    auto_buffer buffer records = {0};
    int r = readings_serve(&(work){WORK_POINTERS, &kind, sizeof kind, &fd, 1}, &records);
    HOLDS(r == -EBADMSG ||
          (r == 0 && (records.size == 0 || records.data[records.size - 1] == '\0')));
    return 0;
}
