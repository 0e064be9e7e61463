#include "engine/platform/boot.h"

#include <errno.h>
#include <string.h>

#include "engine/base/file.h"

int boot_id_read(char id[BOOT_ID_SIZE]) {
    auto_buffer buffer text = {0};
    int r = file_read("/proc/sys/kernel/random/boot_id", BOOT_ID_SIZE, &text);
    if (r < 0 || text.size != BOOT_ID_SIZE)
        return r < 0 ? r : -EBADMSG;
    *stpncpy(id, text.data, BOOT_ID_SIZE - 1) = '\0';
    return 0;
}
