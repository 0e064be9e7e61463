#include "engine/claude/wanted.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/claude/place.h"
#include "engine/claude/settings.h"
#include "engine/declaration/document.h"
#include "engine/declaration/paths.h"
#include "engine/workspace/lane.h"

bool wanted_for_host(const policy *rules) {
    return text_equal(json_string_value(document_get(rules->merged, "claude.scope")), "host");
}

// A rule's path is a gitignore pattern, and absolute if it starts with two slashes.
// The settings schema allows no closing parenthesis in it, so a wildcard stands for either kind.
static int rules_add(json_t *deny, const char *path, const char *below) {
    auto_buffer buffer pattern = {0};
    for (const char *at = path; *at; at++) {
        if (buffer_printf(&pattern, "%s%c", strchr("*?[]\\", *at) ? "\\" : "",
                          strchr("()", *at) ? '?' : *at) < 0)
            return -ENOMEM;
    }
    static const char *const tools[] = {"Read", "Edit"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        auto_free char *rule = text_format("%s(/%s%s)", tools[i], pattern.data, below);
        if (!rule || json_array_append_new(deny, text_json(rule)) < 0)
            return -ENOMEM;
    }
    return 0;
}

// A strict allowlist without domains would refuse every host, so the two are written together.
static int scoped_add(json_t *settings, json_t *deny, const policy *rules) {
    strings_foreach(vault, &rules->vault) {
        if (rules_add(deny, vault, "/**") < 0)
            return -ENOMEM;
    }
    if (rules->integration_key && rules_add(deny, rules->integration_key, "") < 0)
        return -ENOMEM;
    const json_t *domains = document_get(rules->merged, "claude.allowed_domains");
    if (json_array_size(domains) == 0)
        return 0;
    json_t *sandbox =
        json_pack("{sb sb sb so}", "sandbox.enabled", true, "sandbox.allowUnsandboxedCommands",
                  false, "sandbox.network.strictAllowlist", true, "sandbox.network.allowedDomains",
                  json_deep_copy(domains));
    return json_object_update_new(settings, sandbox) < 0 ? -ENOMEM : 0;
}

static json_t *settings_complete(json_t *settings, json_t *deny, const policy *rules, bool scoped) {
    bool whole = settings && deny && (!scoped || scoped_add(settings, deny, rules) == 0) &&
                 (json_array_size(deny) == 0 || json_object_set(settings, SETTING_DENY, deny) == 0);
    json_decref(deny);
    if (whole)
        return settings;
    json_decref(settings);
    return NULL;
}

json_t *wanted_managed_settings(const policy *rules) {
    return settings_complete(json_pack("{ss}", "worktree.bgIsolation", "worktree"), json_array(),
                             rules, wanted_for_host(rules));
}

json_t *wanted_agent_settings(const policy *rules) {
    return settings_complete(json_object(), json_pack("[s]", "Bash(git stash:*)"), rules,
                             !wanted_for_host(rules));
}

int wanted_shares(const policy *rules, strings *out) {
    size_t i;
    const json_t *item;
    json_array_foreach(document_get(rules->merged, "claude.share"), i, item) {
        auto_free char *bytes = text_unescape(json_string_value(item));
        auto_free char *expanded = bytes ? path_expand(bytes, rules->owner.home, "/") : NULL;
        auto_free char *path = expanded ? path_tidy(expanded) : NULL;
        if (!path || (!strings_contain(out, path) && strings_add(out, path) < 0))
            return -ENOMEM;
    }
    return 0;
}

#define MEMORY_HEAD                                                                               \
    "# Working on this host\n"                                                                    \
    "\n"                                                                                          \
    "You run as the Unix user `%s`. The owner is `%s`. The kernel enforces what follows, so\n"    \
    "\"Permission denied\" is an answer: tell the owner, and do not look for a way round it.\n"   \
    "\n"                                                                                          \
    "## Where you may write\n"                                                                    \
    "\n"                                                                                          \
    "Write in your workspace and in your home. Workspaces are under `%s`, unless the\n"           \
    "owner started you in another. The owner's checkouts are read-only, also through a shell,\n"  \
    "and their secrets are closed. A file that is new there takes a moment to become readable.\n" \
    "They are under:\n"                                                                           \
    "\n"

#define MEMORY_TAIL                                                                              \
    "\n"                                                                                         \
    "If you need to edit and are not in a workspace, ask the owner to start you with\n"          \
    "`isolation run --workspace NAME -- claude`. You cannot run `isolation` yourself.\n"         \
    "\n"                                                                                         \
    "## Handing work over\n"                                                                     \
    "\n"                                                                                         \
    "Commit on the workspace's own branch (with jj, describe your change), and say that it is\n" \
    "ready. If you worked in a further worktree, merge that into the branch first. The owner\n"  \
    "reviews it with `isolation workspace diff` and takes it with `isolation workspace\n"        \
    "accept`. Do not push to the owner's repository or copy files into it.\n"                    \
    "\n"                                                                                         \
    "## Parking unfinished work\n"                                                               \
    "\n"                                                                                         \
    "Make a WIP commit: `git add -A && git commit -m \"WIP: what is left\"`. Never use\n"        \
    "`git stash`: worktrees share one stash, and what is in it is not handed over.\n"            \
    "\n"                                                                                         \
    "## Further notes\n"                                                                         \
    "\n"                                                                                         \
    "This file is written by `isolation apply`. Keep your own notes in the first of these:\n"    \
    "\n"                                                                                         \
    "@~/.claude/" ASIDE_PREFIX MEMORY_NAME "\n"

// An import ends at a space that is not escaped.
static int import_add(buffer *text, const char *path) {
    auto_free char *shown = text_printable(path);
    int r = shown ? buffer_printf(text, "@") : -ENOMEM;
    for (const char *at = shown; r == 0 && *at; at++)
        r = buffer_printf(text, "%s%c", *at == ' ' ? "\\" : "", *at);
    return r < 0 ? r : buffer_printf(text, "\n");
}

char *wanted_memory(const policy *rules, const char *state, const strings *shares) {
    auto_buffer buffer text = {0};
    auto_free char *lanes = lanes_directory(state);
    if (!lanes || buffer_printf(&text, MEMORY_HEAD, rules->agent, rules->owner.name, lanes) < 0)
        return NULL;
    strings_foreach(root, &rules->roots) {
        auto_free char *shown = text_printable(root);
        if (!shown || buffer_printf(&text, "- `%s`\n", shown) < 0)
            return NULL;
    }
    if (buffer_printf(&text, MEMORY_TAIL) < 0)
        return NULL;
    strings_foreach(share, shares) {
        if (text_equal(path_name(share), MEMORY_NAME) && import_add(&text, share) < 0)
            return NULL;
    }
    return pointer_take(&text.data);
}
