// Where the declaration points, and whether those places contradict each other.
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/load.h"
#include "engine/declaration/paths.h"
#include "engine/platform/login.h"
#include "engine/platform/volume.h"

typedef struct {
    policy *declared;
    char *agent_home;
    strings secrets; // where the home's secrets lead
    failure *why;
} layout;

static int entry_fail(const char *key, const char *entry, int error, failure *why) {
    bool mistaken = error == -ELOOP || error == -ENAMETOOLONG || error == -EINVAL;
    return failure_set(why, mistaken ? -EINVAL : error, "\"%s\": cannot use \"%.200s\": %s", key,
                       entry, error == -EINVAL ? "it names no file" : strerror(-error));
}

static char *path_read(const layout *self, const json_t *item, char *(*finish)(const char *)) {
    auto_free char *bytes = text_unescape(json_string_value(item));
    auto_free char *path = bytes ? path_expand(bytes, self->declared->owner.home, "/") : NULL;
    return path ? finish(path) : NULL;
}

static int paths_read(const layout *self, const char *key, char *(*finish)(const char *),
                      strings *out) {
    size_t i;
    const json_t *item;
    json_array_foreach(document_get(self->declared->merged, key), i, item) {
        auto_free char *path = path_read(self, item, finish);
        if (!path)
            return entry_fail(key, json_string_value(item), last_error(), self->why);
        if (!strings_contain(out, path) && strings_add(out, path) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int patterns_read(const layout *self, const char *key, globs *out) {
    size_t i;
    const json_t *item;
    json_array_foreach(document_get(self->declared->merged, key), i, item) {
        auto_free char *pattern = text_unescape(json_string_value(item));
        int r = pattern ? pattern_add(out, pattern, self->declared->owner.home) : -ENOMEM;
        if (r < 0)
            return entry_fail(key, json_string_value(item), r, self->why);
    }
    return 0;
}

// A link that loops leads to no secret, and is no fault of the declaration.
static char *secret_resolve(const char *path) {
    char *resolved = path_canonical(path);
    return !resolved && errno == ELOOP ? path_tidy(path) : resolved;
}

static int entries_read(layout *self) {
    policy *to = self->declared;
    const json_t *key = document_get(to->merged, "integration_key");
    if (key && !(to->integration_key = path_read(self, key, path_canonical)))
        return entry_fail("integration_key", json_string_value(key), last_error(), self->why);
    int r = paths_read(self, "roots", path_tidy, &to->declared_roots);
    if (r < 0 || (r = paths_read(self, "roots", path_canonical, &to->roots)) < 0 ||
        (r = paths_read(self, "share", path_canonical, &to->share)) < 0 ||
        (r = paths_read(self, "claude.share", path_canonical, &to->share)) < 0 ||
        (r = paths_read(self, "vault", path_canonical, &to->vault)) < 0 ||
        (r = paths_read(self, "secrets.paths", path_tidy, &to->home_secrets)) < 0 ||
        (r = paths_read(self, "secrets.paths", secret_resolve, &self->secrets)) < 0 ||
        (r = paths_read(self, "control.paths", path_tidy, &to->home_control)) < 0 ||
        (r = patterns_read(self, "exclude", &to->exclude)) < 0 ||
        (r = patterns_read(self, "secrets.names", &to->secret_names)) < 0 ||
        (r = patterns_read(self, "secrets.exceptions", &to->secret_exceptions)) < 0 ||
        (r = patterns_read(self, "secrets.allow", &to->secret_allow)) < 0)
        return r;
    return patterns_read(self, "control.names", &to->control_names);
}

static int agent_home_find(layout *self) {
    auto_account account agent = {0};
    int r = account_by_name(self->declared->agent, &agent);
    if (r < 0 && r != -ENOENT)
        return r;
    auto_free char *home = r == 0 ? strdup(agent.home) : login_new_home(self->declared->agent);
    self->agent_home = home ? path_canonical(home) : NULL;
    return self->agent_home ? 0 : last_error();
}

// For a canonical path.
static path_kind path_kind_of(const char *path) {
    for (const system_directory *each = system_directories; each->path; each++) {
        const char *below = path_below(path, each->path);
        if (below)
            return below[0] ? each->inside : PATH_SYSTEM_TOP;
    }
    return text_equal(path, "/") ? PATH_SYSTEM_TOP : PATH_ORDINARY;
}

static int place_refuse(const layout *self, const char *key, const char *path, const char *reason,
                        const char *other) {
    return failure_set(self->why, -EINVAL, "\"%s\": %s %s%s", key, path, reason, other);
}

// What holds for every place that is opened to the agent, and for the vault too.
static int place_check(const layout *self, const char *key, const char *path) {
    const char *below = path_below(self->declared->owner.home, path);
    if (path_kind_of(path) == PATH_SYSTEM_TOP)
        return place_refuse(self, key, path, "is a system directory", "");
    if (below)
        return place_refuse(self, key, path,
                            below[0] ? "holds the owner's home" : "is the owner's home",
                            "; name directories inside the home");
    if (path_below(self->agent_home, path))
        return place_refuse(self, key, path, "holds the agent's home, ", self->agent_home);
    if (path_below(path, self->agent_home))
        return place_refuse(self, key, path, "is inside the agent's home, ", self->agent_home);
    return 0;
}

static int opened_check(const layout *self, const char *key, const char *path, path_kind worst) {
    const char *other, *integration_key = self->declared->integration_key;
    int r = place_check(self, key, path);
    if (r < 0)
        return r;
    if (path_kind_of(path) > worst)
        return place_refuse(self, key, path, "is inside a system directory", "");
    if ((other = paths_holding(&self->declared->vault, path)))
        return place_refuse(self, key, path, "must stay closed: it is inside the vault ", other);
    if ((other = paths_holding(&self->secrets, path)))
        return place_refuse(self, key, path, "must stay closed: it is inside the secret ", other);
    if (integration_key && path_below(path, integration_key))
        return place_refuse(self, key, path, "must stay closed: it is the integration key", "");
    return 0;
}

static int share_check(const layout *self, const char *share) {
    int r = opened_check(self, "share", share, PATH_PROGRAMS);
    if (r < 0 || paths_holding(&self->declared->roots, share))
        return r;
    strings_foreach(root, &self->declared->roots) {
        if (path_below(root, share))
            return place_refuse(self, "share", share, "must be narrower: it holds the root ", root);
    }
    return 0;
}

static int places_check(const layout *self) {
    const policy *declared = self->declared;
    int r = 0;
    for (size_t i = 0; r == 0 && i < declared->roots.count; i++)
        r = opened_check(self, "roots", declared->roots.items[i], PATH_ORDINARY);
    for (size_t i = 0; r == 0 && i < declared->share.count; i++)
        r = share_check(self, declared->share.items[i]);
    for (size_t i = 0; r == 0 && i < declared->vault.count; i++)
        r = place_check(self, "vault", declared->vault.items[i]);
    return r;
}

int layout_load(policy *self, failure *why) {
    layout found = {.declared = self, .why = why};
    int r = entries_read(&found);
    if (r == 0 && (r = agent_home_find(&found)) == 0)
        r = places_check(&found);
    free(found.agent_home);
    strings_clear(&found.secrets);
    paths_keep_outermost(&self->roots, &(strings){0});
    paths_keep_outermost(&self->share, &self->roots);
    return r;
}
