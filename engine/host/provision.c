// The `provision` step. What a tool was asked to change is looked at again before it is reported.
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/host/host.h"
#include "engine/platform/host.h"
#include "engine/platform/login.h"

typedef struct {
    // Sets `flaw` unless all is well.
    int (*observe)(const policy *declared, const char *name, const char **flaw);
    int (*mend)(const policy *declared, const char *name, failure *why);
    const char *sound;
} need;

static int group_observe(const policy *declared, const char *name, const char **flaw) {
    (void)name;
    gid_t gid;
    int r = group_by_name(declared->group, &gid);
    if (r == -ENOENT)
        *flaw = "the shared group does not exist";
    return r == -ENOENT ? 0 : r;
}

static int group_mend(const policy *declared, const char *name, failure *why) {
    (void)name;
    return host_group_create(declared->group, why);
}

static int agent_observe(const policy *declared, const char *name, const char **flaw) {
    auto_account account agent = {0};
    int r = account_by_name(name, &agent);
    if (r == -ENOENT)
        *flaw = "the agent's account does not exist";
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    gid_t gid = 0;
    r = group_by_name(declared->group, &gid);
    if (r < 0 && r != -ENOENT)
        return r;
    if (r < 0 || agent.gid != gid)
        *flaw = "the agent's primary group is not the shared group";
    else if ((r = login_has_password(&agent)) > 0)
        *flaw = "the agent has a usable password";
    else if (r == 0 && (r = host_has_subordinates(&agent)) > 0)
        *flaw = "the agent has subordinate ids";
    else if (r == 0 && !login_is_provisioned(&agent))
        *flaw = "the account is not yet adopted as the agent's";
    return *flaw ? 0 : r;
}

// The account may have changed since the declaration was checked.
static int agent_is_somebody(const policy *declared, const account *agent) {
    if (login_is_reserved(agent) || agent->uid == declared->owner.uid)
        return 1;
    if (login_is_provisioned(agent))
        return 0;
    int r = login_has_password(agent);
    return r == 0 ? login_has_ssh_keys(agent) : r;
}

static int agent_mend(const policy *declared, const char *name, failure *why) {
    auto_account account agent = {0};
    int r = account_by_name(name, &agent);
    if (r == -ENOENT)
        return host_agent_create(name, declared->group, why);
    if (r == 0 && (r = agent_is_somebody(declared, &agent)) > 0)
        return failure_set(why, -EINVAL, "it is somebody's own account; name another agent");
    if (r < 0 || (r = host_agent_adopt(&agent, declared->group, why)) < 0)
        return r;
    return host_subordinates_remove(&agent, why);
}

static int member_observe(const policy *declared, const char *name, const char **flaw) {
    auto_account account member = {0};
    int r = account_by_name(name, &member);
    if (r < 0)
        return r;
    gid_t gid = 0;
    r = group_by_name(declared->group, &gid);
    if (r == -ENOENT || (r == 0 && !account_in_group(&member, gid)))
        *flaw = "the user is not in the shared group";
    return *flaw ? 0 : r;
}

static int member_mend(const policy *declared, const char *name, failure *why) {
    return host_member_add(name, declared->group, why);
}

static const need group_need = {group_observe, group_mend, "the shared group exists"};
static const need agent_need = {agent_observe, agent_mend,
                                "the agent's account is locked, with the shared group"};
static const need member_need = {member_observe, member_mend, "the user is in the shared group"};

static void need_mend(const need *self, const policy *declared, const char *name, const char *flaw,
                      rows *out) {
    failure why = {0};
    const char *left = NULL;
    int r = self->mend(declared, name, &why);
    if (r == 0)
        r = self->observe(declared, name, &left);
    if (r < 0)
        rows_addf(out, STEP_PROVISION, ROW_ERROR, name, NULL, "%s: %s", flaw,
                  why.text[0] ? why.text : strerror(-r));
    else if (left)
        rows_addf(out, STEP_PROVISION, ROW_ERROR, name, NULL, "%s, even after the change", left);
    else
        rows_addf(out, STEP_PROVISION, ROW_CHANGED, name, NULL, "%s", self->sound);
}

static void need_meet(const need *self, const policy *declared, const char *name, bool fix,
                      rows *out) {
    const char *flaw = NULL;
    int r = self->observe(declared, name, &flaw);
    if (r < 0)
        rows_add_error(out, STEP_PROVISION, name, "look it up", r);
    else if (!flaw)
        rows_addf(out, STEP_PROVISION, ROW_OK, name, NULL, "%s", self->sound);
    else if (!fix)
        rows_addf(out, STEP_PROVISION, ROW_DRIFT, name, "isolation apply", "%s", flaw);
    else
        need_mend(self, declared, name, flaw, out);
}

void host_provision(const policy *declared, bool fix, rows *out) {
    need_meet(&group_need, declared, declared->group, fix, out);
    need_meet(&agent_need, declared, declared->agent, fix, out);
    need_meet(&member_need, declared, declared->owner.name, fix, out);
    strings_foreach(member, &declared->members) {
        if (!text_equal(member, declared->owner.name))
            need_meet(&member_need, declared, member, fix, out);
    }
}
