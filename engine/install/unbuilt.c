// Not built yet.

#include <errno.h>

#include "engine/install/install.h"

void guard_install_take(const pass_request *request) {
    rows_add_error(request->out, STEP_GUARD_INSTALL, "isolationd", "install it", -ENOSYS);
}
