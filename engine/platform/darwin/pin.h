#pragma once
// macOS has no O_PATH, and a socket, FIFO or device must not be opened. Such an inode is pinned by
// a stand-in: a descriptor that carries its path and identity. These calls take either kind of pin,
// and give a descriptor or 0, or a negative errno.

#include <stddef.h>
#include <sys/attr.h>
#include <sys/stat.h>

int pin_stand_in(int directory, const char *name, const struct stat *status);
int pin_stat(int pinned, struct stat *out);
// One common attribute, laid out as in getattrlist(2) and setattrlist(2).
int pin_attribute_get(int pinned, attrgroup_t attribute, void *out, size_t size);
int pin_attribute_set(int pinned, attrgroup_t attribute, void *value, size_t size);
