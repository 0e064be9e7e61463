// Taking the agent's loose objects over. The agent can rewrite a file that it owns, and git reads
// one without checking its hash. So the owner's git packs them and unpacks them elsewhere, which
// names each copy by what it really holds. Only a copy of the same name replaces the agent's file.

#include <sodium.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/flush.h"
#include "engine/shared/store.h"
#include "engine/workspace/programs.h"

enum {
    UNREADABLE_MAX = 100
};

typedef struct {
    const visit *visit;
    const store *store;
    strings ids;
    object_id forged; // one that is not what its name says
    char *copies;     // a directory in objects/, which git gc removes if we cannot
} reclaim;

static int object_list(const sweep *self, const char *name, const inode *info) {
    reclaim *due = self->context;
    if (info->uid != self->store->held.ids.agent || !S_ISREG(info->mode) ||
        !(name_is_hex(name, 38) || name_is_hex(name, 62)))
        return 0;
    return strings_adopt(&due->ids, text_format("%s%s", path_name(self->where.name), name));
}

// All that `tip` adds to the owner's branches. It fails if one of them is missing.
static int history_list(const reclaim *self, const object_id *tip, buffer *out) {
    return lane_run(self->visit->job, &self->store->origin,
                    OWNER_GIT("rev-list", "--objects", "--no-object-names", tip->hex, "--not",
                              "--exclude=refs/jj/*", "--all"),
                    out);
}

// One without a loose file may be packed, or be kept out of sight for now.
static int history_add(reclaim *self, const buffer *history) {
    object_id id;
    int r = 0;
    for (size_t at = 0; r == 0 && at < history->size && object_id_parse(history->data + at, &id);
         at += strlen(id.hex) + 1) {
        char name[sizeof "objects/xx/" + sizeof id.hex];
        inode info;
        (void)snprintf(name, sizeof name, "objects/%.2s/%s", id.hex, id.hex + 2);
        if (inode_stat(self->store->held.git, name, &info) < 0 ||
            info.uid != self->store->held.ids.owner)
            r = strings_add(&self->ids, id.hex);
    }
    return r;
}

static int copies_make(reclaim *self, int objects) {
    const account *owner = &self->visit->job->rules->owner;
    self->copies = text_format("%s/objects/tmp_objdir-isolation-%08x", self->store->origin.git_dir,
                               randombytes_random());
    if (!self->copies)
        return -ENOMEM;
    if (mkdirat(objects, path_name(self->copies), 0755) < 0)
        return last_error();
    auto_close int fd = directory_open(objects, path_name(self->copies));
    return fd < 0 ? fd : fchown(fd, owner->uid, owner->gid) < 0 ? last_error() : fd_take(&fd);
}

static int copies_fill_once(const reclaim *self) {
    auto_buffer buffer input = {0};
    auto_free char *place_of_copies = text_format("GIT_OBJECT_DIRECTORY=%s", self->copies);
    int r = place_of_copies ? buffer_append(&input, "", 0) : -ENOMEM;
    for (size_t i = 0; r == 0 && i < self->ids.count; i++)
        r = self->ids.items[i][0] ? buffer_printf(&input, "%s\n", self->ids.items[i]) : 0;
    const lane_call pack = {
        AS_OWNER, WORDS("git", "pack-objects", "-q", "--stdout", "--window=0", "--compression=0"),
        .input = input.data};
    const lane_call unpack = {AS_OWNER, WORDS("git", "unpack-objects", "-q"),
                              .env = WORDS(place_of_copies)};
    return r < 0 ? r : lane_pipe(self->visit->job, &self->store->origin, &pack, &unpack, NULL);
}

// git stops at an object that it cannot read, and names it. The rest must not wait for that one.
static int copies_fill(reclaim *self) {
    int r = copies_fill_once(self);
    for (int tries = 0; r == LANE_REFUSED && tries < UNREADABLE_MAX; tries++) {
        bool named = false;
        strings_foreach(id, &self->ids) {
            if (id[0] && strstr(self->visit->job->why->text, id)) {
                named = object_id_parse(id, &self->forged);
                id[0] = '\0';
            }
        }
        if (!named)
            break;
        r = copies_fill_once(self);
    }
    return r;
}

static int copy_install(reclaim *self, int objects, int copies, const char *id) {
    const char fan_out[] = {id[0], id[1], '\0'};
    auto_close int from = directory_open(copies, fan_out), to = directory_open(objects, fan_out);
    int r = to < 0                                   ? to
            : from < 0                               ? from
            : renameat(from, id + 2, to, id + 2) < 0 ? last_error()
                                                     : 0;
    inode info;
    if (r != -ENOENT || to < 0)
        return r;
    // It may have been listed twice.
    if (inode_stat(to, id + 2, &info) < 0 || info.uid != self->store->held.ids.owner)
        (void)object_id_parse(id, &self->forged);
    return 0;
}

static int copies_exchange(reclaim *self) {
    auto_close int objects = directory_open(self->store->held.git, "objects");
    auto_close int copies = objects < 0 ? objects : copies_make(self, objects);
    int r = copies < 0 ? copies : copies_fill(self);
    if (r == 0)
        r = volume_flush(copies);
    for (size_t i = 0; r == 0 && i < self->ids.count; i++)
        r = self->ids.items[i][0] ? copy_install(self, objects, copies, self->ids.items[i]) : 0;
    int removed =
        copies < 0
            ? 0
            : lane_run(self->visit->job, &self->store->origin,
                       &(lane_call){.as = AS_OWNER, .words = WORDS("rm", "-rf", self->copies)},
                       NULL);
    if (r < 0 && r != LANE_REFUSED)
        return failure_set(self->visit->job->why, r, "cannot copy the agent's objects in %s: %s",
                           self->store->origin.git_dir, strerror(-r));
    return r < 0 ? r : removed;
}

static int reclaim_run(reclaim *self, const object_id *tip) {
    auto_buffer buffer before = {0}, after = {0};
    if (places_sweep(self->visit, self->store, PLACE_FAN_OUT, PLACE_COUNT, object_list, self) < 0)
        return visit_verdict(self->visit);
    int listed = tip->hex[0] ? history_list(self, tip, &before) : 0;
    int r = history_add(self, &before);
    if (r < 0 || (self->ids.count > 0 && (r = copies_exchange(self)) < 0))
        return r;
    if (self->forged.hex[0])
        return failure_set(self->visit->job->why, -EBADMSG,
                           "%s/objects/%.2s/%s does not hold the object that its name says: the "
                           "agent has rewritten it; inspect it, then delete it",
                           self->store->origin.git_dir, self->forged.hex, self->forged.hex + 2);
    // The first list was read from the agent's files, and this one is from the copies.
    if (!tip->hex[0] || (r = history_list(self, tip, &after)) < 0)
        return r;
    return listed == 0 && text_equal(before.data, after.data)
               ? 0
               : failure_set(self->visit->job->why, LANE_REFUSED,
                             "the objects of %s changed while they were verified; try again",
                             tip->hex);
}

int objects_reclaim(const visit *self, const store *subject, const object_id *tip) {
    reclaim due = {.visit = self, .store = subject};
    int r = reclaim_run(&due, tip);
    strings_clear(&due.ids);
    free(due.copies);
    return r;
}
