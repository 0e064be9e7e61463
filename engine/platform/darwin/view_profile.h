#pragma once

#include "engine/base/list.h"

// The sandbox profile that hides these canonical paths. Its text holds none of them: they are in
// `parameters`, as name, value, and so on. Pure. 0 or -ENOMEM.
int view_profile_make(const strings *targets, buffer *profile, strings *parameters);
