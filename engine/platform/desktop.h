#pragma once

#include "engine/base/account.h"

// Shows an urgent notice on the user's desktop. -ENOENT where they have none.
int desktop_notify(const account *user, const char *summary, const char *text);
