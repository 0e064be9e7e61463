#include "engine/install/install.h"
#include "engine/platform/manager.h"

#define TARGET "isolationd"
#define FIX "sudo isolation bootstrap"

static void supervision_check(rows *out) {
    int r = manager_runs_us();
    if (r < 0)
        rows_add_error(out, STEP_GUARD_INSTALL, TARGET, "tell who started it", r);
    else if (r == 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_WARN, TARGET, "sudo isolation guard install",
                  "it was started by hand, so nothing restarts it after a crash");
    else
        rows_addf(out, STEP_GUARD_INSTALL, ROW_OK, TARGET, NULL, "%s runs it", manager_name);
}

void guard_install_take(const pass_request *request) {
    if (request->mode == PASS_PROBE)
        return;
    int r = manager_is_present();
    if (r < 0) {
        rows_add_error(request->out, STEP_GUARD_INSTALL, manager_name, "tell whether it runs", r);
    } else if (r == 0) {
        rows_addf(request->out, STEP_GUARD_INSTALL, ROW_WARN, TARGET, "after each boot: " FIX,
                  "%s is not running, so nothing starts the service after a reboot or a crash",
                  manager_name);
    } else {
        manager_units_take(request->memory->where, request->mode == PASS_FIX, request->out);
        supervision_check(request->out);
    }
}
