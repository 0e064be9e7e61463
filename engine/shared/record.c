// shared.json: {"version": 1, "stores": [...]}, written ahead of each change to a store.

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/shared/store.h"

#define RECORD_NAME "shared.json"

enum {
    RECORD_VERSION = 1,
    RECORD_SIZE_MAX = 64 << 20,
    STORES_MAX = 100,
};

static void store_free(store *self) {
    free(self->path);
    lane_clear(&self->origin);
    json_decref(self->record);
    surface_clear(&self->held);
    free(self);
}

static int store_decode(shared_stores *all, json_t *record, store **out) {
    const char *path, *repository, *git_dir, *git = NULL, *found;
    json_int_t since, owner, agent, group;
    if (json_unpack(record, "{ss ss ss s?s ss sI s[III] s{} s[] s[]}", "path", &path, "repository",
                    &repository, "git_dir", &git_dir, "git", &git, "found", &found, "since", &since,
                    "ids", &owner, &agent, &group, "settings", "workspaces", "inode") < 0 ||
        strlen(found) != PLACE_COUNT)
        return -EBADMSG;
    store *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (store){
        .next = all->stores,
        .path = text_unescape(path),
        .origin = {.repository = text_unescape(repository),
                   .git_dir = text_unescape(git_dir),
                   .git = git ? text_unescape(git) : NULL},
        .record = json_incref(record),
        .since = since,
        .held = {-1, -1, {.owner = (uid_t)owner, .agent = (uid_t)agent, .group = (gid_t)group}}};
    if (!self->path || !self->origin.repository || !self->origin.git_dir ||
        (git && !self->origin.git)) {
        store_free(self);
        return -ENOMEM;
    }
    *out = all->stores = self;
    return 0;
}

int stores_load(shared_stores *all, failure *why) {
    auto_free char *path = path_join(all->memory->where->state, RECORD_NAME);
    auto_buffer buffer text = {0};
    int r = path ? file_read(path, RECORD_SIZE_MAX, &text) : -ENOMEM;
    if (r == -ENOENT)
        return 0;
    json_auto_t *stored = r < 0 ? NULL : json_from_text(text.data, text.size, 0, NULL);
    if (r == 0 && !stored)
        r = last_error();
    json_t *records = json_object_get(stored, "stores");
    if (r == 0 && (json_integer_value(json_object_get(stored, "version")) != RECORD_VERSION ||
                   !json_is_array(records)))
        r = -EBADMSG;
    for (size_t i = json_array_size(records); r == 0 && i-- > 0;)
        r = store_decode(all, json_array_get(records, i), &(store *){NULL});
    return r < 0 ? failure_set(
                       why, r, "cannot read %s/" RECORD_NAME ": %s", all->memory->where->state,
                       r == -EBADMSG ? "it is damaged, or from a later version" : strerror(-r))
                 : 0;
}

int stores_save(const shared_stores *all, failure *why) {
    json_auto_t *stored = json_pack("{si s[]}", "version", RECORD_VERSION, "stores");
    int r = stored ? 0 : -ENOMEM;
    for (const store *each = all->stores; r == 0 && each; each = each->next)
        r = json_array_append(json_object_get(stored, "stores"), each->record);
    auto_free char *text = r < 0 ? NULL : json_to_text(stored, JSON_COMPACT);
    auto_free char *path = path_join(all->memory->where->state, RECORD_NAME);
    r = text && path ? file_replace(path, text, strlen(text), 0600) : -ENOMEM;
    return r < 0 ? failure_set(why, r, "cannot write %s: %s", RECORD_NAME, strerror(-r)) : 0;
}

store *store_find(const shared_stores *all, const char *path) {
    store *each = all->stores;
    while (each && !text_equal(each->path, path))
        each = each->next;
    return each;
}

void store_remove(shared_stores *all, store *subject) {
    store **link = &all->stores;
    while (*link != subject)
        link = &(*link)->next;
    *link = subject->next;
    store_free(subject);
}

static int top_open(const char *path, uid_t owner, inode *info) {
    auto_close int pinned = walk_pin(path);
    int r = pinned < 0 ? pinned : inode_stat(pinned, "", info);
    return r < 0 ? r : info->uid != owner ? -EPERM : directory_open(pinned, ".");
}

// `identity` tells it from another repository that comes to lie at the same path.
static int surface_find(surface *out, const char *git_dir, const char *path, json_t **identity) {
    inode git = {0}, jj = {0};
    if ((out->git = top_open(git_dir, out->ids.owner, &git)) < 0 ||
        (out->jj = top_open(path, out->ids.owner, &jj)) < 0)
        return out->git < 0 ? out->git : out->jj;
    *identity = json_pack("[IIII]", (json_int_t)git.number, (json_int_t)git.born,
                          (json_int_t)jj.number, (json_int_t)jj.born);
    return *identity ? 0 : -ENOMEM;
}

#define auto_surface __attribute__((cleanup(surface_clear)))

int store_attach(shared_stores *all, store *subject) {
    auto_surface surface now = {-1, -1, subject->held.ids};
    now.ids.umask = now.ids.former_umask = journal_state(all->memory->journal).ids.umask;
    json_auto_t *identity = NULL;
    int r = surface_find(&now, subject->origin.git_dir, subject->path, &identity);
    if (r == -ENOTDIR || r == -ELOOP ||
        (r == 0 && !json_equal(identity, json_object_get(subject->record, "inode"))))
        r = -ENOENT;
    if (r < 0 && subject->present) {
        (void)surface_shut(&subject->held);
        gate_release(&all->gate, &subject->held);
    }
    subject->present = r == 0;
    if (r == 0) {
        surface former = subject->held;
        subject->held = now;
        now = former;
    }
    return r;
}

static int places_survey(const surface *subject, char found[PLACE_COUNT + 1]) {
    for (size_t i = 0; i < PLACE_COUNT; i++) {
        place where = place_at(i);
        auto_close int fd = surface_place_open(subject, &where);
        inode info = {0};
        int r = fd < 0 ? fd : inode_stat(fd, "", &info);
        if (r < 0 && r != -ENOENT)
            return r;
        found[i] = r < 0 ? '-' : info.mode & S_ISVTX ? 't' : 'd';
    }
    found[PLACE_COUNT] = '\0';
    return 0;
}

static int room_check(const visit *self, const lane *origin) {
    size_t count = 0;
    for (const store *each = self->all->stores; each; each = each->next, count++) {
        if (text_equal(each->origin.git_dir, origin->git_dir))
            return failure_set(self->job->why, LANE_REFUSED, "%s is already shared through %s",
                               origin->git_dir, each->path);
    }
    return count < STORES_MAX ? 0
                              : failure_set(self->job->why, LANE_REFUSED,
                                            "at most %d stores can be shared at once", STORES_MAX);
}

int store_add(visit *self, const lane *origin, const char *path, store **out) {
    auto_surface surface found = {-1, -1, journal_state(self->all->memory->journal).ids};
    found.ids.owner = self->job->rules->owner.uid;
    json_auto_t *identity = NULL;
    char places[PLACE_COUNT + 1];
    int r = room_check(self, origin);
    if (r < 0)
        return r;
    if ((r = surface_find(&found, origin->git_dir, path, &identity)) < 0 ||
        (r = places_survey(&found, places)) < 0)
        return failure_set(
            self->job->why, LANE_REFUSED, "%s cannot be shared: %s", origin->repository,
            r == -EPERM                    ? "its store is not the owner's"
            : r == -ENOTDIR || r == -ELOOP ? "a directory of its store is a link or a file"
                                           : strerror(-r));
    // Births are stamped from the coarse clock, which must move on before the first of ours.
    int64_t since = clock_now(CLOCK_REALTIME);
    for (int tries = 0; inode_clock() <= since && tries < 100; tries++)
        clock_pause(MILLISECOND);
    json_auto_t *record = json_pack(
        "{so so so ss sI s[III] sO s{} s[]}", "path", text_json(path), "repository",
        text_json(origin->repository), "git_dir", text_json(origin->git_dir), "found", places,
        "since", (json_int_t)since, "ids", (json_int_t)found.ids.owner, (json_int_t)found.ids.agent,
        (json_int_t)found.ids.group, "inode", identity, "settings", "workspaces");
    if (!record || (origin->git && json_object_set_new(record, "git", text_json(origin->git)) < 0))
        return -ENOMEM;
    if ((r = store_decode(self->all, record, out)) == 0 &&
        (r = stores_save(self->all, self->job->why)) < 0)
        store_remove(self->all, *out);
    return r;
}

int store_workspace_add(visit *self, store *subject, const char *name) {
    json_t *names = json_object_get(subject->record, "workspaces");
    size_t count = json_array_size(names);
    for (size_t i = 0; i < count; i++) {
        const char *known = json_string_value(json_array_get(names, i));
        if (known && text_equal(known, name))
            return 0;
    }
    if (json_array_append_new(names, json_string(name)) < 0)
        return -ENOMEM;
    int r = stores_save(self->all, self->job->why);
    if (r < 0)
        json_array_remove(names, count);
    return r;
}
