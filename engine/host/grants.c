#include "engine/host/grants.h"

#include <fnmatch.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/host/rules.h"
#include "engine/host/sudo.h"
#include "engine/platform/host.h"
#include "engine/platform/login.h"

// The files whose names match `pattern`, `depth` levels below `path`.
typedef struct {
    const char *path;
    int depth;
    const char *pattern;
} rule_place;

typedef struct {
    const char *name;
    bool (*grants)(char *text, const identity *agent);
    rule_place places[8]; // up to the first without a path
} authority;

static const authority doas = {
    "doas",
    doas_permits,
    {{"/etc/doas.conf", 0, "*"},
     {"/usr/local/etc/doas.conf", 0, "*"},
     {"/etc/doas.d", 1, "*.conf"}},
};

static const authority polkit = {
    "polkit",
    polkit_names,
    {
        {"/etc/polkit-1/rules.d", 1, "*.rules"},
        {"/run/polkit-1/rules.d", 1, "*.rules"},
        {"/usr/local/share/polkit-1/rules.d", 1, "*.rules"},
        {"/usr/share/polkit-1/rules.d", 1, "*.rules"},
        {"/etc/polkit-1/localauthority.conf.d", 1, "*.conf"},
        {"/etc/polkit-1/localauthority", 2, "*.pkla"},
        {"/var/lib/polkit-1/localauthority", 2, "*.pkla"},
    },
};

static int place_list(const rule_place *place, strings *paths) {
    int r = strings_add(paths, place->path);
    for (int depth = 0; r == 0 && depth < place->depth; depth++) {
        auto_strings strings directories = *paths;
        *paths = (strings){0};
        for (size_t i = 0; r == 0 && i < directories.count; i++)
            r = rules_list(directories.items[i], paths);
    }
    return r;
}

// Each of the next two adds a failing row for what it finds, and tells whether there was none.
static bool file_passes(const authority *self, const char *path, const identity *agent, rows *out) {
    auto_buffer buffer text = {0};
    int r = file_read(path, RULES_FILE_MAX, &text);
    if (r == -ENOENT || (r == 0 && !self->grants(text.data, agent)))
        return true;
    if (r < 0) {
        rows_add_error(out, STEP_HOST, path, "read it", r);
        return false;
    }
    auto_free char *word = text_shell_word(path);
    auto_free char *fix =
        word ? text_format("take the agent out of that group, or remove the rule from %s", word)
             : NULL;
    rows_addf(out, STEP_HOST, ROW_DRIFT, path, fix,
              "a %s rule names the agent or one of its groups", self->name);
    return false;
}

static bool place_passes(const authority *self, const rule_place *place, const identity *agent,
                         rows *out) {
    auto_strings strings paths = {0};
    int r = place_list(place, &paths);
    if (r < 0)
        rows_add_error(out, STEP_HOST, place->path, "list it", r);
    bool passes = r == 0;
    strings_foreach(path, &paths) {
        if (fnmatch(place->pattern, path_name(path), 0) != FNM_NOMATCH)
            passes &= file_passes(self, path, agent, out);
    }
    return passes;
}

static void authority_check(const authority *self, const char *user, const identity *agent,
                            rows *out) {
    bool passes = true;
    for (const rule_place *place = self->places; place->path; place++)
        passes &= place_passes(self, place, agent, out);
    if (passes)
        rows_addf(out, STEP_HOST, ROW_OK, user, NULL, "no %s rule names the agent", self->name);
}

static void sudo_check(const char *user, const identity *agent, rows *out) {
    failure why = {0};
    int r = sudo_grants(user, agent, &why);
    auto_free char *fix =
        text_format("remove what `sudo -l -U %s` lists, with `sudo visudo`", user);
    if (r < 0)
        rows_addf(out, STEP_HOST, ROW_ERROR, user, "sudo visudo -c", "cannot ask sudo: %s",
                  why.text[0] ? why.text : strerror(-r));
    else if (r > 0)
        rows_addf(out, STEP_HOST, ROW_DRIFT, user, fix, "the agent has a sudo grant");
    else
        rows_addf(out, STEP_HOST, ROW_OK, user, NULL, "the agent has no sudo grant");
}

// Adds a name and a gid for each group. A group without a name goes by its gid.
static int groups_list(const account *agent, strings *pairs) {
    int r = host_local_groups(agent, pairs);
    for (size_t i = 0; r == 0 && i < agent->group_count; i++) {
        auto_free char *name = NULL, *number = text_format("%u", agent->groups[i]);
        if (!number)
            return -ENOMEM;
        if (strings_contain(pairs, number))
            continue;
        r = login_group_name(agent->groups[i], &name);
        if ((r == 0 || r == -ENOENT) && (r = strings_add(pairs, name ? name : number)) == 0)
            r = strings_add(pairs, number);
    }
    return r;
}

static bool group_passes(const account *agent, const char *name, gid_t gid, rows *out) {
    if (gid != 0 && !login_group_is_privileged(name))
        return true;
    auto_free char *word = text_shell_word(name);
    auto_free char *removal = word ? text_format("sudo gpasswd -d %s %s", agent->name, word) : NULL;
    rows_addf(out, STEP_HOST, ROW_DRIFT, agent->name,
              gid == agent->gid ? "isolation apply" : removal,
              "the agent is in the root-like group %s", name);
    return false;
}

static int groups_check(const account *agent, strings *pairs, rows *out) {
    int r = groups_list(agent, pairs);
    bool passes = r == 0;
    for (size_t i = 0; r == 0 && i < pairs->count; i += 2) {
        gid_t gid = (gid_t)strtoul(pairs->items[i + 1], NULL, 10);
        passes &= group_passes(agent, pairs->items[i], gid, out);
    }
    if (passes)
        rows_addf(out, STEP_HOST, ROW_OK, agent->name, NULL, "the agent is in no root-like group");
    return r;
}

void grants_check(const account *agent, rows *out) {
    identity spellings = {0};
    int r = strings_add(&spellings.users, agent->name);
    if (r == 0 && (r = strings_adopt(&spellings.users, text_format("%u", agent->uid))) == 0)
        r = groups_check(agent, &spellings.groups, out);
    if (r < 0) {
        rows_add_error(out, STEP_HOST, agent->name, "look up its groups", r);
    } else {
        sudo_check(agent->name, &spellings, out);
        authority_check(&doas, agent->name, &spellings, out);
        authority_check(&polkit, agent->name, &spellings, out);
    }
    strings_clear(&spellings.users);
    strings_clear(&spellings.groups);
}
