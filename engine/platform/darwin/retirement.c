#include "engine/platform/retirement.h"

#include <libproc.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/processes.h"
#include "engine/platform/darwin/tool.h"
#include "engine/platform/login.h"

// launchd starts helpers such as cfprefsd for any user who runs something, and keeps them.
static int process_is_users_own(void *context, pid_t pid) {
    (void)context;
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(pid, path, sizeof path) > 0 && !path_below(path, "/System/Library") &&
           !path_below(path, "/usr/libexec") && !path_below(path, "/usr/sbin");
}

int retirement_of_agent(const char *name, failure *why) {
    auto_account account agent = {0};
    int r = account_by_name(name, &agent);
    if (r == 0 && (r = processes_visit(PROC_UID_ONLY, agent.uid, process_is_users_own, NULL)) > 0)
        return failure_set(why, -EBUSY, "%s still has a process", name);
    auto_free char *domain = text_format("user/%u", agent.uid), *record = path_join("/Users", name);
    if (r < 0 || (r = domain && record ? 0 : -ENOMEM) < 0)
        return failure_set(why, r, "cannot remove %s: %s", name, strerror(-r));
    (void)TOOL_RUN(why, "launchctl", "bootout", domain); // which fails if it has no helpers
    r = TOOL_RUN(why, "rm", "-rfx", "--", agent.home);
    return r < 0 ? r : TOOL_RUN(why, "dscl", ".", "-delete", record);
}

int retirement_of_group(const char *name, failure *why) {
    gid_t gid;
    auto_free char *user = NULL;
    int r = group_by_name(name, &gid);
    if (r < 0 || (r = login_find_by_primary_group(gid, "", &user)) < 0)
        return failure_set(why, r, "cannot look up %s: %s", name, strerror(-r));
    return r > 0 ? failure_set(why, -EBUSY, "it is the primary group of %s", user)
                 : TOOL_RUN(why, "dseditgroup", "-o", "delete", "-n", ".", name);
}
