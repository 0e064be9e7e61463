// The files of a write surface. The agent may be swapping names all the while, so each is pinned
// before it is changed.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/probes.h"
#include "engine/shared/store.h"

typedef struct {
    sweep sweep;
    sweep_handler *handle;
    int failed;
} listing;

static int entry_visit(void *context, const char *name, uint64_t number, mode_t type) {
    (void)number;
    (void)type;
    listing *self = context;
    inode info;
    int r = inode_stat(self->sweep.fd, name, &info);
    if (r == 0)
        r = self->handle(&self->sweep, name, &info);
    if (r < 0 && r != -ENOENT)
        self->failed = visit_fail(self->sweep.visit, self->sweep.path, name, "see to it", r);
    return 0;
}

int places_sweep(const visit *self, const store *subject, size_t first, size_t end,
                 sweep_handler *handle, void *context) {
    listing each = {.handle = handle};
    for (size_t i = first; i < end; i++) {
        place where = place_at(i);
        auto_free char *path = path_join(store_top(subject, &where), where.name);
        auto_close int fd = path ? surface_place_open(&subject->held, &where) : -ENOMEM;
        each.sweep = (sweep){self, subject, where, i, path, fd, context};
        int r = fd < 0 ? fd : directory_read(fd, entry_visit, &each);
        if (r < 0 && r != -ENOENT && r != -ENOTDIR && r != -ELOOP)
            each.failed = visit_fail(self, store_top(subject, &where), where.name, "list it", r);
    }
    return each.failed;
}

bool sweep_expects(const sweep *self, const char *name) {
    size_t digits = strspn(name, "0123456789abcdef");
    if (text_after(name, ".tmp"))
        return true;
    if (place_is_jj(&self->where))
        return digits ? !name[digits] : text_equal(name, "lock");
    return self->index != PLACE_OBJECTS && digits >= 38 &&
           TEXT_IS_ONE_OF(name + digits, "", ".lock");
}

static bool link_report(const sweep *self, const char *name, const inode *info) {
    if (S_ISREG(info->mode) || S_ISDIR(info->mode))
        return false;
    visit_report(self->visit, STEP_AGENT_WORKSPACE, self->path, name, ROW_INTRUSION,
                 S_ISLNK(info->mode) ? "a link on the write surface"
                                     : "a special file on the write surface",
                 "inspect it before you run git or jj there, then delete it");
    return true;
}

// The walk reports the agent's directories, but does not hear of them.
static bool stranger_report(const sweep *self, const char *name, const inode *info) {
    char below[sizeof self->where.name + 8] = "";
    if (strlen(name) < 8)
        stpcpy(stpcpy(stpcpy(below, self->where.name), "/"), name);
    bool strange = S_ISDIR(info->mode)
                       ? self->visit->prompt && !place_is_named(below, place_is_jj(&self->where))
                       : !sweep_expects(self, name);
    if (!strange || info->uid != self->store->held.ids.agent)
        return false;
    visit_report(self->visit, STEP_AGENT_WORKSPACE, self->path, name, ROW_INTRUSION,
                 "the agent made it on the write surface, and it is nothing of jj's",
                 "inspect it before you run git or jj there, then delete it");
    return true;
}

static int file_shape(const sweep *self, const char *name) {
    const boundary_ids *ids = &self->store->held.ids;
    auto_close int fd = inode_pin(self->fd, name);
    inode info;
    permissions before, after;
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    if (r < 0 || !S_ISREG(info.mode) || (r = permissions_read(fd, &info, &before)) < 0)
        return r;
    bool jj = place_is_jj(&self->where), agents = info.uid == ids->agent;
    permissions_copy(&after, &before);
    if (jj || agents)
        surface_acl_widen(&after, &info, ids);
    else
        permissions_shape(&after, &info, ids, GOAL_SHARED, BIRTH_KEEP);
    // A temporary file is seen here before the gate has had its turn.
    if (permissions_equal(&before, &after) || (!self->visit->fix && text_after(name, ".tmp")))
        return 0;
    if (jj && !agents && info.links > 1) {
        visit_report(self->visit, STEP_AGENT_WORKSPACE, self->path, name, ROW_DRIFT,
                     "it has another name, so it is not opened to the agent",
                     "replace it with a copy");
        return 0;
    }
    if (self->visit->fix &&
        (r = store_permissions_write(self->visit, self->store, fd, &info, &before, &after)) < 0)
        return r;
    visit_judge(self->visit, STEP_AGENT_WORKSPACE, self->path, name,
                agents ? "the owner cannot read it" : "its entry for the agent is not in place",
                "readable by the owner and the agent");
    return 0;
}

static int file_settle(const sweep *self, const char *name, const inode *info) {
    if (link_report(self, name, info) || stranger_report(self, name, info) || S_ISDIR(info->mode))
        return 0;
    // What everyone may read and only its owner write needs no entry.
    return (info->mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH)) == (S_IRGRP | S_IROTH)
               ? 0
               : file_shape(self, name);
}

int files_settle(const visit *self, const store *subject) {
    return places_sweep(self, subject, 0, PLACE_COUNT, file_settle, NULL);
}

static int link_refuse(const sweep *self, const char *name, const inode *info) {
    if (link_report(self, name, info))
        *(int *)self->context =
            failure_set(self->visit->job->why, LANE_REFUSED,
                        "%s/%s is a link or special file on the write surface, which is an "
                        "intrusion; inspect it, then delete it",
                        self->path, name);
    return 0;
}

int links_refuse(const visit *self, const store *subject) {
    int refusal = 0, r = places_sweep(self, subject, 0, PLACE_COUNT, link_refuse, &refusal);
    return r < 0 ? visit_verdict(self) : refusal;
}

typedef struct {
    probe_wish *items;
    size_t count, capacity;
    strings paths;
} wish_list;

static int wish_add(wish_list *self, const char *directory, const char *name, unsigned kinds,
                    bool control) {
    int r = strings_adopt(&self->paths, path_join(directory, name));
    if (r == 0 && (r = array_reserve(&self->items, &self->capacity, self->count + 1,
                                     sizeof *self->items)) == 0)
        self->items[self->count++] = (probe_wish){
            STEP_AGENT_WORKSPACE, self->paths.items[self->paths.count - 1], kinds, control};
    return r;
}

static int file_wish(const sweep *self, const char *name, const inode *info) {
    if (link_report(self, name, info) || place_is_jj(&self->where) || !S_ISREG(info->mode) ||
        info->uid == self->store->held.ids.agent)
        return 0;
    return wish_add(self->context, self->path, name,
                    PROBE_BIT(PROBE_WRITE) | PROBE_BIT(PROBE_REMOVE) | PROBE_BIT(PROBE_CHMOD),
                    false);
}

void store_probe(const pass_request *request, const visit *self, const store *subject) {
    wish_list wishes = {0};
    int r = 0;
    for (size_t i = 0; r == 0 && i < PLACE_COUNT; i++) {
        place where = place_at(i);
        const char *top = store_top(subject, &where);
        // Only being a mount keeps it in place, which the probe for deleting cannot see.
        unsigned kept = text_equal(where.name, "store/extra/heads") ? 0 : PROBE_BIT(PROBE_REMOVE);
        r = wish_add(&wishes, top, where.name, kept | PROBE_BIT(PROBE_CHMOD), false);
        if (r == 0 && i <= PLACE_FAN_OUT && !where.optional)
            r = wish_add(&wishes, top, where.name, PROBE_BIT(PROBE_CREATE), true);
    }
    if (r < 0)
        (void)visit_fail(self, subject->path, "", "try it", r);
    (void)places_sweep(self, subject, 0, PLACE_COUNT, file_wish, &wishes);
    probes_try(request, wishes.items, wishes.count);
    free(wishes.items);
    strings_clear(&wishes.paths);
}
