// Our unit files. Observing reads them and runs no program, since every witness does it.

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/declaration/trust.h"
#include "engine/platform/linux/systemd.h"
#include "engine/platform/linux/unit_text.h"
#include "engine/platform/manager.h"

#define LOCAL "/etc/systemd/system"
#define FIX "sudo isolation guard install"

enum {
    UNIT_SIZE_MAX = 1 << 20
};

extern const char embedded_isolationd_service[], embedded_isolationd_socket[],
    embedded_isolation_guard_service[], embedded_isolation_guard_timer[];

typedef struct {
    const char *name, *local, *link, *template;
} unit_file;

#define UNIT(name, wanted_by, template) \
    { name, LOCAL "/" name, LOCAL "/" wanted_by ".wants/" name, template }

static const unit_file units[] = {
    UNIT(UNIT_SERVICE, "multi-user.target", embedded_isolationd_service),
    UNIT(UNIT_SOCKET, "sockets.target", embedded_isolationd_socket),
    UNIT(UNIT_PASS, "user@.service", embedded_isolation_guard_service),
    UNIT(UNIT_TIMER, "timers.target", embedded_isolation_guard_timer),
};

// In systemd's order. A masked unit reads as an empty one.
static const char *const directories[] = {LOCAL, "/run/systemd/system",
                                          "/usr/local/lib/systemd/system",
                                          "/usr/lib/systemd/system", "/lib/systemd/system"};

enum {
    FROM_LOCAL,
    FROM_SHIPPED
};

static int unit_read(const unit_file *self, size_t from, buffer *out) {
    int r = -ENOENT;
    for (size_t i = from; r == -ENOENT && i < COUNT_OF(directories); i++) {
        auto_free char *path = path_join(directories[i], self->name);
        r = path ? file_read(path, UNIT_SIZE_MAX, out) : -ENOMEM;
    }
    return r;
}

static int link_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 ? 1 : errno == ENOENT ? 0 : last_error();
}

typedef struct {
    const char *flaw; // NULL if there is none
    const char *fix;
    bool foreign; // it is the administrator's to mend
} finding;

static int unit_observe(const unit_file *self, const char *wanted, finding *out) {
    auto_buffer buffer text = {0};
    int r = unit_read(self, FROM_LOCAL, &text);
    *out = (finding){.fix = FIX};
    if (r == -ENOENT)
        out->flaw = "it is not installed";
    else if (r == 0 && text.size == 0)
        *out = (finding){"it is masked", "unmask it with systemctl, then: " FIX, true};
    else if (r == 0 && !unit_text_is_ours(text.data))
        *out = (finding){"another unit has its name", "move that file away, then: " FIX, true};
    else if (r == 0 && !text_equal(text.data, wanted))
        out->flaw = "it was edited, or is for another program or other locations";
    else if (r == 0 && (r = link_exists(self->link)) == 0)
        out->flaw = "it is not enabled";
    return r < 0 && r != -ENOENT ? r : 0;
}

static int unit_write(const unit_file *self, const char *wanted) {
    auto_buffer buffer shipped = {0};
    int r = unit_read(self, FROM_SHIPPED, &shipped);
    if (r == 0 && text_equal(shipped.data, wanted))
        return unlink(self->local) < 0 && errno != ENOENT ? last_error() : 0;
    return r < 0 && r != -ENOENT ? r : file_replace(self->local, wanted, strlen(wanted), 0644);
}

static int unit_mend(const unit_file *self, const char *wanted, failure *why) {
    int r = unit_write(self, wanted);
    if (r < 0)
        return failure_set(why, r, "cannot write %s: %s", self->local, strerror(-r));
    return SYSTEMCTL(why, "reenable", "--quiet", "--no-reload", self->name);
}

// Whether it changed anything.
static bool unit_take(const unit_file *self, const strings *values, bool fix, rows *out) {
    auto_free char *wanted = unit_text_new(self->template, values);
    finding found = {0};
    failure why = {0};
    int r = wanted ? unit_observe(self, wanted, &found) : -ENOMEM;
    bool mends = r == 0 && fix && found.flaw && !found.foreign;
    if (mends && (r = unit_mend(self, wanted, &why)) == 0)
        r = unit_observe(self, wanted, &found);
    if (r < 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_ERROR, self->name, NULL, "%s",
                  why.text[0] ? why.text : strerror(-r));
    else if (found.flaw)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_DRIFT, self->name, found.fix, "%s", found.flaw);
    else
        rows_addf(out, STEP_GUARD_INSTALL, mends ? ROW_CHANGED : ROW_OK, self->name, NULL,
                  "it is installed and enabled");
    return mends;
}

static int changes_announce(failure *why) {
    int r = SYSTEMCTL(why, "daemon-reload");
    if (r == 0 && (r = manager_runs_us()) > 0)
        r = SYSTEMCTL(why, "start", "--no-block", UNIT_TIMER);
    return r;
}

static void failure_add(rows *out, int error, const failure *why) {
    if (error < 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_ERROR, UNIT_SERVICE, NULL, "%s",
                  why->text[0] ? why->text : strerror(-error));
}

void manager_units_take(const locations *where, bool fix, rows *out) {
    auto_strings strings values = {0};
    failure why = {0};
    int r = unit_values_find(where, &values, &why);
    if (r == 0 && fix)
        r = trust_programs(values.items[0], &why);
    bool changed = false;
    for (size_t i = 0; r == 0 && i < COUNT_OF(units); i++)
        changed |= unit_take(&units[i], &values, fix, out);
    failure_add(out, changed ? changes_announce(&why) : r, &why);
}

// 1 if there was something to remove.
static int unit_remove(const unit_file *self) {
    auto_buffer buffer text = {0};
    int r = file_read(self->local, UNIT_SIZE_MAX, &text);
    bool written = r == 0 && unit_text_is_ours(text.data);
    if ((r < 0 && r != -ENOENT) || (r = link_exists(self->link)) < 0)
        return r;
    auto_free char *wants = path_parent(self->link);
    if (!wants || (r > 0 && unlink(self->link) < 0) || (written && unlink(self->local) < 0))
        return last_error();
    if (r > 0)
        (void)rmdir(wants); // unless it holds others, as with `systemctl disable`
    return r > 0 || written;
}

// By hand, since systemctl need not work, nor be there, where systemd is not running.
void manager_units_remove(rows *out) {
    bool changed = false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        int r = unit_remove(&units[i]);
        if (r < 0)
            rows_add_error(out, STEP_GUARD_INSTALL, units[i].name, "remove it", r);
        else if (r > 0)
            rows_addf(out, STEP_GUARD_INSTALL, ROW_CHANGED, units[i].name, NULL,
                      "it no longer starts");
        changed |= r != 0;
    }
    failure why = {0};
    int r = changed ? manager_is_present() : 0;
    failure_add(out, r > 0 ? SYSTEMCTL(&why, "daemon-reload") : r, &why);
}

int manager_locations(strings *out) {
    const unit_file *service = &units[0];
    auto_buffer buffer text = {0};
    int r = link_exists(service->local);
    if (r == 0)
        r = link_exists(service->link);
    if (r <= 0 || (r = unit_read(service, FROM_LOCAL, &text)) < 0)
        return r == -ENOENT ? 0 : r;
    return unit_text_is_ours(text.data) ? unit_text_locations(text.data, out) : 0;
}
