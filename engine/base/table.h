#pragma once
// uthash, set to survive a failed allocation: after HASH_ADD, `item->hh.tbl` is NULL if it failed.

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
