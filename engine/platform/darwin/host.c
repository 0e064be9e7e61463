#include "engine/platform/host.h"

#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/system.h"
#include "engine/platform/darwin/tool.h"
#include "engine/platform/login.h"

// The range that macOS keeps for role accounts, which no login window lists.
enum {
    ROLE_UID_FIRST = 450,
    ROLE_UID_LAST = 499
};

const char host_name_service_file[] = "/private/var/db/dslocal/nodes/Default";
const char host_hard_link_setting[] = "hard links";
const char host_hard_link_fix[] = "macOS has no such setting; see docs/macos.md";

int host_group_create(const char *group, failure *why) {
    return TOOL_RUN(why, "dseditgroup", "-o", "create", "-n", ".", group);
}

// The kernel would go on using what it remembers of the user's groups.
int host_member_add(const char *user, const char *group, failure *why) {
    int r = TOOL_RUN(why, "dseditgroup", "-o", "edit", "-n", ".", "-a", user, "-t", "user", group);
    return r < 0 ? r : TOOL_RUN(why, "dsmemberutil", "flushcache");
}

static int uid_choose(uid_t *out, failure *why) {
    for (*out = ROLE_UID_LAST; *out >= ROLE_UID_FIRST; --*out) {
        auto_account account holder = {0};
        int r = account_by_uid(*out, &holder);
        if (r < 0)
            return r == -ENOENT ? 0 : r;
    }
    return failure_set(why, -ENOSPC, "every uid from %d to %d is taken", ROLE_UID_FIRST,
                       ROLE_UID_LAST);
}

// `pairs` is attribute, value, ..., NULL. A NULL value is one that there was no memory for.
static int record_set(const char *name, const char *const *pairs, failure *why) {
    auto_free char *record = path_join("/Users", name);
    int r = record ? 0 : -ENOMEM;
    for (; r == 0 && pairs[0]; pairs += 2)
        r = pairs[1] ? TOOL_RUN(why, "dscl", ".", "-create", record, pairs[0], pairs[1]) : -ENOMEM;
    return r < 0 ? r : TOOL_RUN(why, "dsmemberutil", "flushcache");
}

static int home_make(const char *home, uid_t uid, gid_t gid, failure *why) {
    if (mkdir(home, 0700) < 0)
        return errno == EEXIST
                   ? failure_set(why, -EEXIST,
                                 "%s exists already; move it away, or name another agent", home)
                   : last_error();
    if (chmod(home, 0750) == 0 && chown(home, uid, gid) == 0)
        return 0;
    int r = last_error();
    (void)rmdir(home);
    return r;
}

// The uid comes last, since a record without one is nobody's account.
int host_agent_create(const char *name, const char *group, failure *why) {
    uid_t uid;
    gid_t gid;
    auto_free char *home = login_new_home(name);
    int r = home ? group_by_name(group, &gid) : -ENOMEM;
    if (r < 0 || (r = uid_choose(&uid, why)) < 0 || (r = home_make(home, uid, gid, why)) < 0)
        return r;
    auto_free char *uid_text = text_format("%u", uid), *gid_text = text_format("%u", gid);
    r = record_set(name,
                   (const char *[]){"Password", "*", "IsHidden", "1", "RealName", LOGIN_AGENT_MARK,
                                    "UserShell", "/bin/zsh", "NFSHomeDirectory", home,
                                    "PrimaryGroupID", gid_text, "UniqueID", uid_text, NULL},
                   why);
    if (r < 0)
        (void)rmdir(home);
    return r;
}

static int password_remove(const char *name, failure *why) {
    static const char attribute[] = "AuthenticationAuthority";
    auto_buffer buffer ways = {0};
    auto_free char *record = path_join("/Users", name);
    int r = record ? tool_user_read(name, attribute, &ways) : -ENOMEM;
    return r < 0 || ways.size == 0 ? r : TOOL_RUN(why, "dscl", ".", "-delete", record, attribute);
}

int host_agent_adopt(const account *agent, const char *group, failure *why) {
    gid_t gid;
    int r = group_by_name(group, &gid);
    if (r < 0 || (r = password_remove(agent->name, why)) < 0)
        return r;
    auto_free char *gid_text = text_format("%u", gid);
    auto_free char *comment = login_is_provisioned(agent)
                                  ? strdup(agent->comment)
                                  : text_format(LOGIN_AGENT_MARK ",%s", agent->comment);
    return record_set(agent->name,
                      (const char *[]){"Password", "*", "IsHidden", "1", "PrimaryGroupID", gid_text,
                                       "RealName", comment, NULL},
                      why);
}

// macOS has no user namespaces, and so no subordinate ids to find or to remove.
int host_has_subordinates(const account *agent) {
    (void)agent;
    return 0;
}

int host_subordinates_remove(const account *agent, failure *why) {
    (void)why;
    return host_has_subordinates(agent);
}

int host_protects_hard_links(void) {
    return -ENOTSUP;
}

int host_lists_user(const char *name) {
    auto_buffer buffer uid = {0};
    int r = tool_user_read(name, "UniqueID", &uid);
    return r == -ENOENT ? 0 : r < 0 ? r : uid.size > 0;
}

// Groups can be nested, so the directory service is asked.
static int user_is_member(const account *user, gid_t gid) {
    unsigned char who[16], group[16];
    int member = account_in_group(user, gid), error = 0;
    if (!member && (error = mbr_uid_to_uuid(user->uid, who)) == 0 &&
        (error = mbr_gid_to_uuid(gid, group)) == 0)
        error = mbr_check_membership(who, group, &member);
    return error ? -error : member != 0;
}

int host_local_groups(const account *user, strings *out) {
    auto_buffer buffer table = {0};
    int r = tool_records_list("/Groups", "PrimaryGroupID", &table);
    const char *name, *number;
    for (char *rest = table.data; r == 0 && tool_record_next(&rest, &name, &number);) {
        gid_t gid = (gid_t)strtol(number, NULL, 10);
        // nobody and nogroup have negative ids, and no members.
        if (number[0] != '-' && (r = user_is_member(user, gid)) > 0 &&
            (r = strings_add(out, name)) == 0)
            r = strings_adopt(out, text_format("%u", gid));
    }
    return r;
}

// There is no nsswitch.conf, so no database has a line in it.
int host_name_sources(const char *database, strings *out) {
    (void)database;
    (void)out;
    return 0;
}
