#pragma once

enum {
    BOOT_ID_SIZE = 37
};

// The UUID that the kernel made at this boot. 0 or a negative errno.
int boot_id_read(char id[BOOT_ID_SIZE]);
