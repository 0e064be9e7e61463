#pragma once
// Between the UUIDs in an ACL and uids and gids. 0 or a negative errno.

#include "engine/platform/darwin/permission_entry.h"

int principal_from_uuid(const uint8_t uuid[16], principal *out);
int principal_to_uuid(const principal *who, uint8_t uuid[16]);
