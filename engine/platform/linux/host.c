#include "engine/platform/host.h"

#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/login.h"

enum {
    TABLE_MAX = 64 << 20
};

const char host_name_service_file[] = "/etc/nsswitch.conf";
const char host_hard_link_setting[] = "fs.protected_hardlinks";
const char host_hard_link_fix[] =
    "echo fs.protected_hardlinks=1 | sudo tee /etc/sysctl.d/99-zz-isolation.conf && "
    "sudo sysctl fs.protected_hardlinks=1";

static const struct {
    const char *path, *removal;
} subordinate_tables[] = {{"/etc/subuid", "--del-subuids"}, {"/etc/subgid", "--del-subgids"}};

static int tool_run(const char *const *argv, failure *why) {
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv}, &result);
    if (r < 0)
        return failure_set(why, r, "cannot run %s: %s", argv[0], strerror(-r));
    if (result.status == 0)
        return 0;
    return failure_set(why, -EIO, "%s exited with %d: %.*s", argv[0], result.status,
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
}

int host_group_create(const char *group, failure *why) {
    return tool_run((const char *[]){"groupadd", "--system", "--", group, NULL}, why);
}

// Unlike usermod, gpasswd also takes users that come from a directory service.
int host_member_add(const char *user, const char *group, failure *why) {
    return tool_run((const char *[]){"gpasswd", "--add", user, "--", group, NULL}, why);
}

// A system account gets no subordinate ids, and login screens leave it out.
int host_agent_create(const char *name, const char *group, failure *why) {
    auto_free char *home = login_new_home(name);
    if (!home)
        return -ENOMEM;
    // useradd would hand out a directory that exists, as it is and whoever owns it.
    struct stat status;
    if (lstat(home, &status) == 0)
        return failure_set(why, -EEXIST, "%s exists already; move it away, or name another agent",
                           home);
    if (errno != ENOENT)
        return last_error();
    const char *argv[] = {"useradd",        "--system",   "--gid",     group,
                          "--create-home",  "--home-dir", home,        "--key",
                          "HOME_MODE=0750", "--shell",    "/bin/bash", "--comment",
                          LOGIN_AGENT_MARK, "--",         name,        NULL};
    return tool_run(argv, why);
}

int host_agent_adopt(const account *agent, const char *group, failure *why) {
    auto_free char *comment =
        login_is_provisioned(agent)
            ? strdup(agent->comment)
            : text_format(LOGIN_AGENT_MARK "%s%s", agent->comment[0] ? "," : "", agent->comment);
    if (!comment)
        return -ENOMEM;
    const char *argv[] = {"usermod", "--lock", "--gid",     group, "--comment",
                          comment,   "--",     agent->name, NULL};
    return tool_run(argv, why);
}

// An absent table is an empty one, and leaves `out` without data.
static int table_read(const char *path, buffer *out) {
    int r = file_read(path, TABLE_MAX, out);
    return r == -ENOENT ? 0 : r;
}

// Whether a line starts with the name or, if given, the number.
static int table_holds(const char *path, const char *name, const char *number) {
    auto_buffer buffer table = {0};
    int r = table_read(path, &table);
    for (char *rest = table.data, *line; r == 0 && (line = strsep(&rest, "\n"));) {
        const char *holder = strsep(&line, ":");
        r = line && (text_equal(holder, name) || (number && text_equal(holder, number)));
    }
    return r;
}

static int table_lists(const char *path, const account *user) {
    auto_free char *uid = text_format("%u", user->uid);
    return uid ? table_holds(path, user->name, uid) : -ENOMEM;
}

int host_lists_user(const char *name) {
    return table_holds("/etc/passwd", name, NULL);
}

int host_local_groups(const account *user, strings *out) {
    auto_buffer buffer table = {0};
    int r = table_read("/etc/group", &table);
    for (char *rest = table.data, *line; r == 0 && (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, ":");
        strsep(&line, ":");
        const char *gid = strsep(&line, ":");
        if (!gid || !gid[0] || name[0] == '#')
            continue;
        bool member = account_in_group(user, (gid_t)strtoul(gid, NULL, 10));
        for (const char *listed; !member && (listed = strsep(&line, ", "));)
            member = text_equal(listed, user->name);
        if (member && (r = strings_add(out, name)) == 0)
            r = strings_add(out, gid);
    }
    return r;
}

int host_has_subordinates(const account *agent) {
    auto_strings strings sources = {0};
    int r = host_name_sources("subid", &sources);
    for (size_t i = 0; r == 0 && i < COUNT_OF(subordinate_tables); i++)
        r = table_lists(subordinate_tables[i].path, agent);
    return r == 0 && sources.count > 0 && !text_equal(sources.items[0], "files") ? -ENOTSUP : r;
}

int host_subordinates_remove(const account *agent, failure *why) {
    for (size_t i = 0; i < COUNT_OF(subordinate_tables); i++) {
        const char *path = subordinate_tables[i].path;
        // With the last number too, which is no id, usermod 4.17 succeeds and removes nothing.
        const char *argv[] = {
            "usermod", subordinate_tables[i].removal, "0-4294967294", "--", agent->name, NULL};
        int r = table_lists(path, agent);
        if (r > 0 && (r = tool_run(argv, why)) == 0 && (r = table_lists(path, agent)) > 0)
            return failure_set(why, -EIO, "usermod left a range; delete the line for uid %u in %s",
                               agent->uid, path);
        if (r < 0)
            return r;
    }
    return 0;
}

int host_protects_hard_links(void) {
    auto_buffer buffer value = {0};
    int r = file_read("/proc/sys/fs/protected_hardlinks", TABLE_MAX, &value);
    return r < 0 ? r : value.data[0] == '1';
}

int host_name_sources(const char *database, strings *out) {
    auto_buffer buffer table = {0};
    int r = table_read(host_name_service_file, &table);
    for (char *rest = table.data, *line; r == 0 && (line = strsep(&rest, "\n"));) {
        char *position = NULL;
        const char *word = strtok_r(strsep(&line, "#"), " \t\r:", &position);
        if (!word || strcasecmp(word, database) != 0)
            continue;
        while (r == 0 && (word = strtok_r(NULL, " \t\r:", &position)))
            r = strings_add(out, word);
    }
    return r;
}
