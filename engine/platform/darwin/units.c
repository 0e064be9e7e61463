// Our property lists. Observing reads them and runs no program, since every witness does it.

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/declaration/policy.h"
#include "engine/declaration/trust.h"
#include "engine/platform/darwin/launchd.h"
#include "engine/platform/darwin/plist.h"
#include "engine/platform/manager.h"
#include "engine/platform/process.h"

#define FIX "sudo isolation guard install"

enum {
    PLIST_SIZE_MAX = 1 << 20
};

extern const char embedded_local_isolation_daemon_plist[], embedded_local_isolation_guard_plist[];

typedef struct {
    const char *name, *path, *template;
} job_file;

static const job_file daemon_job = {JOB_DAEMON, PLIST_DAEMON,
                                    embedded_local_isolation_daemon_plist};
static const job_file guard_job = {JOB_GUARD, PLIST_GUARD, embedded_local_isolation_guard_plist};

static int job_mend(const job_file *self, const char *wanted, failure *why) {
    int r = file_replace(self->path, wanted, strlen(wanted), 0644);
    if (r < 0)
        return failure_set(why, r, "cannot write %s: %s", self->path, strerror(-r));
    // Otherwise manager_start() follows.
    return self == &guard_job && manager_runs_us() ? launchd_guard_reload(why) : 0;
}

static void failure_add(rows *out, const job_file *self, int error, const failure *why) {
    rows_addf(out, STEP_GUARD_INSTALL, ROW_ERROR, self->name, NULL, "%s",
              why->text[0] ? why->text : strerror(-error));
}

static void job_take(const job_file *self, const plist_values *values, bool fix, rows *out) {
    auto_free char *wanted = plist_fill(self->template, values);
    auto_buffer buffer text = {0};
    failure why = {0};
    int r = wanted ? file_read(self->path, PLIST_SIZE_MAX, &text) : -ENOMEM;
    if (r == 0 && text_equal(text.data, wanted))
        rows_addf(out, STEP_GUARD_INSTALL, ROW_OK, self->name, NULL, "it is installed");
    else if (r == 0 && !plist_is_ours(text.data))
        rows_addf(out, STEP_GUARD_INSTALL, ROW_DRIFT, self->name, "move that file away, then: " FIX,
                  "another job has its name");
    else if ((r == 0 || r == -ENOENT) && !fix)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_DRIFT, self->name, FIX, "%s",
                  r < 0 ? "it is not installed"
                        : "it was edited, or is for another program, location or interval");
    else if ((r == 0 || r == -ENOENT) && (r = job_mend(self, wanted, &why)) == 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_CHANGED, self->name, NULL, "it is installed");
    else
        failure_add(out, self, r, &why);
}

static int path_add(strings *paths, const char *path, failure *why) {
    auto_free char *absolute = path_absolute(path);
    auto_free char *printable = absolute ? text_printable(absolute) : NULL;
    if (!printable)
        return last_error();
    if (!text_equal(absolute, printable))
        return failure_set(why, -EINVAL,
                           "launchd cannot name %s; choose a path without control characters",
                           printable);
    return strings_add(paths, absolute);
}

// `paths` holds what `out` points to.
static int values_find(const locations *where, strings *paths, plist_values *out, failure *why) {
    auto_free char *program = process_program_path();
    auto_free char *directory = program ? path_parent(program) : NULL;
    const char *given[] = {directory, where->config, where->state, where->socket};
    int r = directory ? 0 : last_error();
    for (size_t i = 0; r == 0 && i < COUNT_OF(given); i++)
        r = path_add(paths, given[i], why);
    auto_policy policy *rules = NULL;
    if (r < 0 || (r = policy_load(where->config, &rules, why)) < 0)
        return r;
    const json_t *interval = json_object_get(json_object_get(rules->merged, "guard"), "interval");
    *out = (plist_values){paths->items[0], paths->items[1], paths->items[2], paths->items[3],
                          json_integer_value(interval)};
    return 0;
}

void manager_units_take(const locations *where, bool fix, rows *out) {
    auto_strings strings paths = {0};
    plist_values values;
    failure why = {0};
    int r = values_find(where, &paths, &values, &why);
    if (r < 0 || (fix && (r = trust_programs(values.programs, &why)) < 0)) {
        failure_add(out, &daemon_job, r, &why);
        return;
    }
    job_take(&daemon_job, &values, fix, out);
    job_take(&guard_job, &values, fix, out);
}

// 1 if it is there and ours.
static int job_read(const job_file *self, buffer *out) {
    int r = file_read(self->path, PLIST_SIZE_MAX, out);
    return r == -ENOENT ? 0 : r < 0 ? r : plist_is_ours(out->data);
}

static void job_remove(const job_file *self, rows *out) {
    auto_buffer buffer text = {0};
    int r = job_read(self, &text);
    if (r > 0 && unlink(self->path) < 0)
        r = last_error();
    if (r < 0)
        rows_add_error(out, STEP_GUARD_INSTALL, self->name, "remove it", r);
    else if (r > 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_CHANGED, self->name, NULL, "it no longer starts");
}

void manager_units_remove(rows *out) {
    job_remove(&guard_job, out);
    job_remove(&daemon_job, out);
}

int manager_locations(strings *out) {
    auto_buffer buffer text = {0};
    int r = job_read(&daemon_job, &text);
    return r <= 0 ? r : plist_locations(text.data, out);
}
