// The links to what `claude.share` names.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/claude/agent.h"
#include "engine/claude/wanted.h"

static int link_make(agent_place *self, const char *target, const place_entry *found) {
    const char *name = path_name(target);
    json_auto_t *key = text_json(name);
    if (!key || json_object_set(json_object_get(self->ledger, "links"), json_string_value(key),
                                json_true()) < 0)
        return -ENOMEM;
    int r = ledger_store(self->request, STEP, self->ledger);
    if (r == 0 && found->sound && S_ISLNK(found->info.mode))
        r = unlinkat(self->fd, name, 0) < 0 ? last_error() : 0;
    else if (r == 0 && found->exists)
        r = place_set_aside(self->fd, name);
    return r == 0 && symlinkat(target, self->fd, name) < 0 ? last_error() : r;
}

static void link_take(agent_place *self, const char *target) {
    auto_entry place_entry found = {0};
    int r = place_look(self->fd, path_name(target), self->uid, &found);
    const char *flaw =
        r == 0 && !place_entry_is(&found, S_IFLNK, target) ? place_entry_flaw(&found) : NULL;
    if (flaw && self->request->mode == PASS_FIX)
        r = link_make(self, target, &found);
    agent_place_report(self, path_name(target), flaw, r, "a link to the owner's, read-only");
}

static const char *share_named(const strings *shares, const char *name) {
    strings_foreach(share, shares) {
        if (text_equal(path_name(share), name))
            return share;
    }
    return NULL;
}

static void links_retire(agent_place *self, const strings *shares) {
    json_t *links = json_object_get(self->ledger, "links"), *value;
    const char *key;
    void *next;
    json_object_foreach_safe(links, next, key, value) {
        auto_free char *name = text_unescape(key);
        if (name && share_named(shares, name))
            continue;
        int r = name ? 0 : -ENOMEM;
        if (r == 0 && self->request->mode == PASS_FIX &&
            (r = place_give_back(self->fd, name)) >= 0 && json_object_del(links, key) == 0)
            r = ledger_store(self->request, STEP, self->ledger);
        agent_place_report(self, name ? name : "", "it is still linked", r, "no longer shared");
    }
}

void agent_links_take(agent_place *self, const strings *shares) {
    strings_foreach(share, shares) {
        const char *name = path_name(share);
        if (TEXT_IS_ONE_OF(name, SETTINGS_NAME, DIRECTORY_NAME, "..") ||
            share_named(shares, name) != share)
            rows_addf(self->request->out, STEP, ROW_ERROR, share, "take it out of \"claude.share\"",
                      "it cannot be linked, since the name \"%s\" is taken", name);
        else if (!text_equal(name, MEMORY_NAME)) // which ours imports
            link_take(self, share);
    }
    links_retire(self, shares);
}
