// Who the declaration names, and whether each may play that part.
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/load.h"
#include "engine/declaration/paths.h"
#include "engine/platform/login.h"

int actor_find(const char *key, const char *name, account *out, failure *why) {
    auto_account account found = {0};
    int r = account_by_name(name, &found);
    if (r == -ENOENT)
        return failure_set(why, -EINVAL, "\"%s\": unknown user \"%s\"", key, name);
    if (r < 0)
        return r;
    char *home = path_canonical(found.home);
    if (!home)
        return last_error();
    free(found.home);
    found.home = home;
    *out = found;
    found = (account){0};
    return 0;
}

static int agent_refuse(const policy *self, const char *what, failure *why) {
    return failure_set(why, -EINVAL,
                       "\"agent\": \"%s\" is %s; name a new account, and it will be created",
                       self->agent, what);
}

// `agent` has no name while the account does not exist.
static bool agent_is(const account *agent, const account *user) {
    return agent->name && agent->uid == user->uid;
}

static int agent_check(const policy *self, const account *agent, failure *why) {
    if (agent_is(agent, &self->owner))
        return agent_refuse(self, "the owner", why);
    if (!agent->name)
        return 0;
    if (agent->uid == 0)
        return agent_refuse(self, "root", why);
    if (login_is_reserved(agent))
        return agent_refuse(self, "one of the system's own accounts", why);
    // Only root can see passwords, and only root acts on the answer.
    if (login_is_provisioned(agent) || geteuid() != 0)
        return 0;
    int r = login_has_password(agent);
    if (r > 0)
        return agent_refuse(self, "an existing person's login (it has a usable password)", why);
    if (r == 0 && (r = login_has_ssh_keys(agent)) > 0)
        return agent_refuse(self, "an existing person's login (it has ssh authorized_keys)", why);
    return r;
}

static int users_load(const policy *self, const account *agent, const char *key, strings *names,
                      uid_t *uids, failure *why) {
    size_t i;
    const json_t *item;
    json_array_foreach(document_get(self->merged, key), i, item) {
        const char *name = json_string_value(item);
        if (strings_contain(names, name))
            continue;
        auto_account account user = {0};
        bool same = text_equal(name, self->agent);
        int r = same ? 0 : actor_find(key, name, &user, why);
        if (r < 0)
            return r;
        if (same || agent_is(agent, &user))
            return failure_set(why, -EINVAL, "\"%s\": \"%s\" is the agent; take it off this list",
                               key, name);
        if (uids)
            uids[names->count] = user.uid;
        if (strings_add(names, name) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int group_check(const policy *self, failure *why) {
    gid_t gid = 0;
    int r = group_by_name(self->group, &gid);
    if (r < 0 && r != -ENOENT)
        return r;
    if (login_group_is_privileged(self->group) || (r == 0 && gid == 0))
        return failure_set(why, -EINVAL,
                           "\"group\": \"%s\" is a root-like group; name a new one, and it will "
                           "be created",
                           self->group);
    auto_free char *user = NULL;
    if (r == 0 && (r = login_find_by_primary_group(gid, self->agent, &user)) > 0)
        return failure_set(why, -EINVAL,
                           "\"group\": \"%s\" is the primary group of \"%s\", whose files the "
                           "agent would share; name a new one, and it will be created",
                           self->group, user);
    return r == -ENOENT ? 0 : r;
}

int actors_load(policy *self, failure *why) {
    self->agent = strdup(json_string_value(document_get(self->merged, "agent")));
    self->group = strdup(json_string_value(document_get(self->merged, "group")));
    size_t readers = json_array_size(document_get(self->merged, "readers"));
    self->reader_uids = calloc(readers + 1, sizeof *self->reader_uids);
    if (!self->agent || !self->group || !self->reader_uids)
        return -ENOMEM;
    const char *owner = json_string_value(document_get(self->merged, "owner"));
    int r = actor_find("owner", owner, &self->owner, why);
    if (r < 0)
        return r;
    if (self->owner.uid == 0)
        return failure_set(why, -EINVAL, "\"owner\": \"%s\" is root; name the person's own account",
                           owner);
    auto_account account agent = {0};
    r = account_by_name(self->agent, &agent);
    if ((r < 0 && r != -ENOENT) || (r = agent_check(self, &agent, why)) < 0 ||
        (r = users_load(self, &agent, "members", &self->members, NULL, why)) < 0 ||
        (r = users_load(self, &agent, "readers", &self->readers, self->reader_uids, why)) < 0)
        return r;
    return group_check(self, why);
}
