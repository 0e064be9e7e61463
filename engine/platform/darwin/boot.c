#include "engine/platform/boot.h"

#include <ctype.h>
#include <sys/sysctl.h>

#include "engine/base/cleanup.h"

int boot_id_read(char id[BOOT_ID_SIZE]) {
    size_t size = BOOT_ID_SIZE;
    if (sysctlbyname("kern.bootsessionuuid", id, &size, NULL, 0) < 0)
        return last_error();
    for (size_t i = 0; i < size; i++)
        id[i] = (char)tolower((unsigned char)id[i]);
    return size == BOOT_ID_SIZE ? 0 : -EBADMSG;
}
