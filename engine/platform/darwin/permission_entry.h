#pragma once
// One entry of an extended ACL, with the kernel's values. The journal stores these bytes.

#include <stdint.h>

// Flags. The lowest four bits are the kind.
enum {
    ENTRY_ALLOW = 1,
    ENTRY_DENY = 2,
    ENTRY_KIND = 15,
    ENTRY_INHERITED = 1 << 4,
    ENTRY_TO_FILES = 1 << 5,
    ENTRY_TO_DIRECTORIES = 1 << 6,
    ENTRY_ONE_LEVEL = 1 << 7,
    ENTRY_NOT_HERE = 1 << 8,
};

// On a directory, READ is to list, WRITE to add a file, APPEND to add a directory and EXECUTE to
// search.
enum {
    MAY_READ = 1 << 1,
    MAY_WRITE = 1 << 2,
    MAY_EXECUTE = 1 << 3,
    MAY_DELETE = 1 << 4,
    MAY_APPEND = 1 << 5,
    MAY_DELETE_CHILD = 1 << 6,
    MAY_WRITE_ATTRIBUTES = 1 << 8,
    MAY_READ_EXTENDED = 1 << 9,
    MAY_WRITE_EXTENDED = 1 << 10,
    MAY_WRITE_SECURITY = 1 << 12,
    MAY_CHOWN = 1 << 13,
    MAY_GENERIC_ALL = 1 << 21,
    MAY_GENERIC_WRITE = 1 << 23,

    // A resource fork is an extended attribute, and may hold as much as the file.
    MAY_LOOK = MAY_READ | MAY_READ_EXTENDED,
    MAY_CHANGE = MAY_WRITE | MAY_DELETE | MAY_APPEND | MAY_DELETE_CHILD | MAY_WRITE_ATTRIBUTES |
                 MAY_WRITE_EXTENDED | MAY_WRITE_SECURITY | MAY_CHOWN,
};

typedef enum {
    PRINCIPAL_UNKNOWN,
    PRINCIPAL_USER,
    PRINCIPAL_GROUP,
} principal_kind;

// The kernel names users and groups by UUID. One that no id stands for keeps its UUID.
typedef struct {
    uint32_t kind, id;
    uint8_t uuid[16]; // zero unless the kind is PRINCIPAL_UNKNOWN
} principal;

typedef struct {
    principal who;
    uint32_t flags, rights;
} permission_entry;
