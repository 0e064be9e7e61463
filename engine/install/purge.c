#include "engine/install/purge.h"

#include <dirent.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/install/names.h"
#include "engine/platform/login.h"
#include "engine/platform/retirement.h"
#include "engine/workspace/lane.h"

#define AGAIN "sudo isolation uninstall --purge"

// Another group was the declaration's choice, and may well be older than we are.
static void group_purge(const char *name, rows *out) {
    gid_t gid;
    failure why;
    int r = group_by_name(name, &gid);
    if (r == -ENOENT)
        return;
    if (r < 0)
        rows_add_error(out, STEP_PROVISION, name, "look it up", r);
    else if (!text_equal(name, "isolation"))
        rows_addf(out, STEP_PROVISION, ROW_WARN, name,
                  GROUP_DELETE_COMMAND ", if nothing else uses it",
                  "the group is kept, since it may have other uses");
    else if (retirement_of_group(name, &why) < 0)
        rows_addf(out, STEP_PROVISION, ROW_WARN, name, NULL, "the group is kept: %s", why.text);
    else
        rows_addf(out, STEP_PROVISION, ROW_CHANGED, name, NULL, "the group is deleted");
}

// Whether it is gone.
static bool agent_purge(const char *name, rows *out) {
    auto_account account agent = {0};
    failure why;
    int r = account_by_name(name, &agent);
    if (r == -ENOENT)
        return true;
    if (r < 0 || (r = login_was_created(&agent)) < 0) {
        rows_add_error(out, STEP_PROVISION, name, "look it up", r);
        return false;
    }
    if (r == 0) {
        rows_addf(out, STEP_PROVISION, ROW_WARN, name,
                  USER_DELETE_COMMAND ", if you are done with it",
                  "the account and its group are kept, since Isolation did not make it");
        return false;
    }
    if ((r = retirement_of_agent(name, &why)) < 0)
        rows_addf(out, STEP_PROVISION, ROW_ERROR, name,
                  r == -EBUSY ? "end the agent's processes, then: " AGAIN : NULL, "%s", why.text);
    else
        rows_addf(out, STEP_PROVISION, ROW_CHANGED, name, NULL,
                  "the account and its home are deleted");
    return r == 0;
}

void purge_accounts(const char *config, rows *out) {
    auto_policy policy *declared = NULL;
    failure why;
    if (policy_load(config, &declared, &why) < 0)
        rows_addf(out, STEP_PROVISION, ROW_WARN, config, NULL,
                  "any account of the agent's is kept, since its name is unknown: %s", why.text);
    else if (agent_purge(declared->agent, out))
        group_purge(declared->group, out);
}

// A directory that --state names may hold other things too.
static bool entry_is_ours(const char *state, const char *name) {
    static const char *const beginnings[] = {
        PRIVATE_KEY_NAME,      SERVICE_LOG_NAME, "agent-claude.json", "gate.lock",
        "intrusions.json",     "journal.db",     "lanes.json",        "log.db",
        "managed-claude.json", "sequence.json",  "shared.json",
    };
    for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
        if (text_after(name, beginnings[i]))
            return true;
    }
    return text_equal(name, "runs") ||
           (text_equal(state, DEFAULT_STATE) && !TEXT_IS_ONE_OF(name, ".", ".."));
}

static int entry_delete(const char *state, const char *name) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = WORDS("rm", "-rf", "--", name), .directory = state},
                        &result);
    return r == 0 && result.status != 0 ? -EIO : r;
}

static int state_empty(const char *state) {
    struct dirent **entries;
    int count = scandir(state, &entries, NULL, NULL), r = 0;
    if (count < 0)
        return last_error();
    for (int i = 0; i < count; i++) {
        if (r == 0 && entry_is_ours(state, entries[i]->d_name))
            r = entry_delete(state, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return r;
}

// A directory only if it is empty.
static void path_purge(const char *path, rows *out) {
    if (!path)
        rows_add_error(out, STEP_GUARD_INSTALL, "the state", "name its files", -ENOMEM);
    else if (remove(path) == 0)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_CHANGED, path, NULL, "it is deleted");
    else if (errno == ENOTEMPTY || errno == EEXIST || errno == EBUSY)
        rows_addf(out, STEP_GUARD_INSTALL, ROW_WARN, path, NULL,
                  "it is kept, since it is a mount or holds other files");
    else if (errno != ENOENT)
        rows_add_error(out, STEP_GUARD_INSTALL, path, "delete it", last_error());
}

// The public key goes first: left alone, it would keep the service from starting.
void purge_files(const locations *where, rows *out) {
    auto_free char *beside = path_parent(where->config), *lanes = lanes_directory(where->state);
    auto_free char *public_key = beside ? path_join(beside, PUBLIC_KEY_NAME) : NULL;
    auto_free char *rotations = beside ? path_join(beside, ROTATIONS_NAME) : NULL;
    path_purge(public_key, out);
    path_purge(rotations, out);
    path_purge(lanes, out);
    if (!rows_passed(out))
        return;
    int r = state_empty(where->state);
    if (r < 0)
        rows_add_error(out, STEP_GUARD_INSTALL, where->state, "empty it", r);
    else
        path_purge(where->state, out);
}
