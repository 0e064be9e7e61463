#include "engine/pass/target_report.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/probes.h"

void target_report(scout *self, const target *found, const duty *due, row_status status,
                   const char *detail, const char *fix) {
    rows *out = self->pass->request.out;
    self->private_count += due->private;
    if (!rows_listing(out, due->step, status)) {
        if (status == ROW_OK)
            self->ok++;
        else
            rows_tally(out, status, 1);
        return;
    }
    auto_free char *path = path_join(found->directory, found->name);
    if (due->origin)
        rows_addf(out, due->step, status, path, fix, "%s (%s leads here)", detail, due->origin);
    else if (due->rule)
        rows_addf(out, due->step, status, path, fix, "%s (it holds a secret: %s)", detail,
                  due->rule);
    else
        rows_addf(out, due->step, status, path, fix, "%s", detail);
}

static const char *error_remedy(int error) {
    switch (error) {
    case -ENOTSUP:
    case -EROFS:
        return "mount it writable and with ACLs, or outside the roots";
    case -EPERM:
        return REMEDY_FOR_ACL_EPERM;
    case -E2BIG:
        return "shorten its ACL to 116 entries or fewer";
    case -ELOOP:
        return "list a directory above it in exclude";
    default:
        return NULL;
    }
}

void target_fail(scout *self, const target *found, step_id step, const char *action, int error) {
    rows *out = self->pass->request.out;
    auto_free char *path = path_join(found->directory, found->name);
    const char *remedy = error_remedy(error);
    if (remedy)
        rows_addf(out, step, ROW_ERROR, path, remedy, "cannot %s: %s", action,
                  error == -ELOOP   ? "it lies too deep"
                  : error == -E2BIG ? "its ACL is too long"
                                    : strerror(-error));
    else
        rows_add_error(out, step, path, action, error);
}

bool target_intruded(scout *self, const target *found, step_id step) {
    if (found->info.uid != self->pass->ids.agent)
        return false;
    auto_free char *path = path_join(found->directory, found->name);
    if (!path || pass_first_sight(self->pass, "intrusion", path))
        rows_addf(
            self->pass->request.out, step, ROW_INTRUSION, path,
            "inspect it before you run git or jj there, then delete it or chown it to yourself",
            "the agent owns it");
    return true;
}

const char *duty_text(const duty *due) {
    switch (due->goal) {
    case GOAL_SHARED:
    case GOAL_OPENED:
        return "read-only to the agent";
    case GOAL_PASSAGE:
        return "the agent may only pass through";
    case GOAL_KEEP:
    case GOAL_UNWRITABLE:
        return "the agent cannot change it";
    default:
        return due->private ? "private, so closed to the agent" : "closed to the agent";
    }
}

void target_vouch(scout *self, const target *found, const duty *due) {
    if (self->pass->request.mode == PASS_PROBE)
        probes_add(self, found, due);
    else if (pass_takes(self->pass, due->step))
        target_report(self, found, due, ROW_OK, duty_text(due), NULL);
}

void target_report_pending(scout *self, const target *found, const duty *due) {
    const pass_request *request = &self->pass->request;
    target_report(self, found, due, ROW_PENDING, "safe, and waiting to be looked at",
                  request->guarded || request->guardian ? "isolation guard wait" : APPLY);
}
