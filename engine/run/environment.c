// A command's environment. Later parts replace earlier ones: what describes the caller's terminal
// and language, the agent's identity, `run.env`, and `run.set`.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/document.h"
#include "engine/declaration/paths.h"
#include "engine/platform/traits.h"
#include "engine/run/run.h"

static char **variable_find(const strings *environment, const char *name) {
    for (size_t i = 0; i < environment->count; i++) {
        const char *rest = text_after(environment->items[i], name);
        if (rest && rest[0] == '=')
            return &environment->items[i];
    }
    return NULL;
}

static const char *variable_get(const strings *environment, const char *name) {
    char **entry = variable_find(environment, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

// A value that is NULL could not be allocated.
static int variable_set(strings *environment, const char *name, const char *value) {
    char *entry = value ? text_format("%s=%s", name, value) : NULL;
    char **former = variable_find(environment, name);
    if (!entry || !former)
        return strings_adopt(environment, entry);
    free(*former);
    *former = entry;
    return 0;
}

static int harmless_pass(strings *environment, const strings *offered) {
    strings_foreach(entry, offered) {
        auto_free char *name = strndup(entry, strcspn(entry, "="));
        if (!name)
            return -ENOMEM;
        bool harmless =
            TEXT_IS_ONE_OF(name, "TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION",
                           "NO_COLOR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE",
                           "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME");
        if (harmless && entry[strlen(name)] &&
            variable_set(environment, name, entry + strlen(name) + 1) < 0)
            return -ENOMEM;
    }
    return 0;
}

static char *value_expand(const json_t *declared, const policy *rules) {
    auto_free char *text = text_unescape(json_string_value(declared));
    return text && path_below(text, "~") ? path_expand(text, rules->owner.home, "/")
                                         : pointer_take(&text);
}

static int identity_set(run_order *order, const policy *rules) {
    auto_buffer buffer path = {0};
    size_t i;
    const json_t *item;
    json_array_foreach(document_get(rules->merged, "run.path"), i, item) {
        auto_free char *directory = value_expand(item, rules);
        if (!directory || buffer_printf(&path, "%s:", directory) < 0)
            return -ENOMEM;
    }
    const account *agent = &order->agent;
    // An account that nobody may log in to still needs a shell for what its programs start.
    bool usable =
        agent->shell[0] && !TEXT_IS_ONE_OF(path_name(agent->shell), "nologin", "false", "true");
    const char *shell = usable ? agent->shell : access("/bin/bash", X_OK) ? "/bin/sh" : "/bin/bash";
    strings *to = &order->environment;
    bool set =
        buffer_printf(&path, AGENT_PATH) == 0 && variable_set(to, "PATH", path.data) == 0 &&
        variable_set(to, "HOME", agent->home) == 0 && variable_set(to, "USER", agent->name) == 0 &&
        variable_set(to, "LOGNAME", agent->name) == 0 && variable_set(to, "SHELL", shell) == 0 &&
        variable_set(to, "PWD", order->directory) == 0;
    return set ? 0 : -ENOMEM;
}

static int declared_set(strings *environment, const policy *rules, const strings *offered) {
    size_t i;
    const char *name;
    json_t *item;
    json_array_foreach(document_get(rules->merged, "run.env"), i, item) {
        const char *value = variable_get(offered, name = json_string_value(item));
        if (value && variable_set(environment, name, value) < 0)
            return -ENOMEM;
    }
    json_object_foreach(document_get(rules->merged, "run.set"), name, item) {
        auto_free char *value = value_expand(item, rules);
        if (variable_set(environment, name, value) < 0)
            return -ENOMEM;
    }
    return 0;
}

// After any entries that the declaration has given.
static int directory_trust(strings *environment, const char *directory) {
    const char *given = variable_get(environment, "GIT_CONFIG_COUNT");
    unsigned long count = given ? strtoul(given, NULL, 10) : 0;
    auto_free char *key = text_format("GIT_CONFIG_KEY_%lu", count);
    auto_free char *value = text_format("GIT_CONFIG_VALUE_%lu", count);
    auto_free char *more = text_format("%lu", count + 1);
    if (!key || !value || variable_set(environment, key, "safe.directory") < 0 ||
        variable_set(environment, value, directory) < 0)
        return -ENOMEM;
    return variable_set(environment, "GIT_CONFIG_COUNT", more);
}

// git refuses another user's repository unless safe.directory names its top. From 2.46 a pattern
// covers a root; for older ones we name each directory that could be the top of the caller's.
static int repositories_trust(strings *environment, const policy *rules, const char *origin) {
    strings_foreach(root, &rules->roots) {
        auto_free char *pattern = path_join(root, "*");
        if (directory_trust(environment, pattern) < 0)
            return -ENOMEM;
    }
    auto_free char *directory = strdup(origin);
    if (!directory)
        return -ENOMEM;
    while (paths_holding(&rules->roots, directory)) {
        if (directory_trust(environment, directory) < 0)
            return -ENOMEM;
        *strrchr(directory, '/') = '\0';
    }
    return 0;
}

int run_environment_build(run_order *order, const policy *rules, const strings *offered,
                          const char *origin) {
    int r = harmless_pass(&order->environment, offered);
    if (r < 0 || (r = identity_set(order, rules)) < 0 ||
        (r = declared_set(&order->environment, rules, offered)) < 0)
        return r;
    return repositories_trust(&order->environment, rules, origin);
}
