// Which lanes a store has. A shared lane's facts are {"store", "workspace"}, both escaped, and a
// store is shared for as long as a lane names it.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/shared/store.h"

char *lane_store_path(const lane *self) {
    const char *escaped = lane_fact(self, "store");
    return escaped ? text_unescape(escaped) : NULL;
}

bool lane_is_of(const lane *self, const store *subject) {
    return lane_fact(self, "store") && json_equal(json_object_get(self->facts, "store"),
                                                  json_object_get(subject->record, "path"));
}

bool store_is_wanted(const store *subject, const lane_list *lanes, const lane *except) {
    for (size_t i = 0; i < lanes->count; i++) {
        const lane *each = &lanes->items[i];
        if (lane_is_of(each, subject) && !(except && text_equal(each->path, except->path)))
            return true;
    }
    return false;
}

int lane_facts_set(lane *self, const char *store_path, const char *workspace) {
    json_decref(self->facts);
    self->facts =
        json_pack("{so so}", "store", text_json(store_path), "workspace", text_json(workspace));
    return self->facts ? 0 : -ENOMEM;
}

static int roots_require(const visit *self, const char *path) {
    if (paths_holding(&self->job->rules->roots, path))
        return 0;
    return failure_set(self->job->why, LANE_REFUSED, "%s is outside the roots", path);
}

int lane_store_ensure(visit *self, const lane *member, store **out) {
    auto_free char *path = lane_store_path(member);
    if (!path)
        return -ENOMEM;
    int r = 0;
    if (!(*out = store_find(self->all, path)) &&
        ((r = roots_require(self, path)) < 0 || (r = roots_require(self, member->git_dir)) < 0 ||
         (r = config_require(self, member->git_dir)) < 0 ||
         (r = store_add(self, member, path, out)) < 0))
        return r;
    const char *workspace = lane_fact(member, "workspace");
    return workspace ? store_workspace_add(self, *out, workspace) : -EBADMSG;
}

int stores_announce(shared_stores *all, failure *why) {
    auto_exempt exempt_set now = {0};
    auto_lanes lane_list lanes = {0};
    int r = lane_record_list(all->memory->where->state, &lanes, why);
    if (r < 0)
        return r;
    for (const store *each = all->stores; r == 0 && each; each = each->next)
        r = each->present ? exempt_set_add(&now, each->origin.git_dir, each->path, NULL) : 0;
    for (size_t i = 0; r == 0 && i < lanes.count; i++) {
        const lane *each = &lanes.items[i];
        r = each->adopted && each->ready ? exempt_set_add(&now, NULL, NULL, each->path) : 0;
    }
    if (r == 0)
        exemptions_swap(&all->exempt, &all->exempt.shared, &now);
    if (r == 0 && all->stores)
        r = watcher_start(all);
    watcher_poke(all, 0);
    return r < 0 ? failure_set(why, r, "cannot keep track of the shared stores: %s", strerror(-r))
                 : 0;
}
