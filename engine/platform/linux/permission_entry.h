#pragma once
// One entry of a POSIX ACL. The journal stores these bytes.

#include <stdint.h>

enum {
    LIST_ACCESS,
    LIST_DEFAULT
};
// In the order that the kernel wants, and with its values.
enum {
    TAG_OWNER = 1,
    TAG_USER = 2,
    TAG_OWNING_GROUP = 4,
    TAG_GROUP = 8,
    TAG_MASK = 16,
    TAG_OTHER = 32
};
enum {
    MAY_EXECUTE = 1,
    MAY_WRITE = 2,
    MAY_READ = 4
};

typedef struct {
    uint8_t list, tag;
    uint16_t rights;
    uint32_t id; // 0 unless the tag is TAG_USER or TAG_GROUP
} permission_entry;
