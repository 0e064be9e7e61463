#include "engine/platform/login.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/darwin/tool.h"

enum {
    FIRST_UNRESERVED_UID = 100
};

const uid_t login_first_person_uid = 501;

// The system's own accounts start with an underscore, and nobody's uid is negative.
bool login_is_reserved(const account *user) {
    return (int32_t)user->uid < FIRST_UNRESERVED_UID ||
           (user->name[0] == '_' && user->uid < login_first_person_uid &&
            !login_is_provisioned(user));
}

// A record that names no way to authenticate falls back on its Password, where * matches nothing.
int login_has_password(const account *user) {
    auto_buffer buffer ways = {0}, password = {0};
    int r = tool_user_read(user->name, "AuthenticationAuthority", &ways);
    if (r < 0 || (r = tool_user_read(user->name, "Password", &password)) < 0)
        return r == -ENOENT ? -ENODATA : r;
    return ways.size > 0 || !text_equal(password.data, "Password: *\n");
}

char *login_new_home(const char *name) {
    return path_join("/Users", name);
}

bool login_group_is_privileged(const char *name) {
    return TEXT_IS_ONE_OF(name, "wheel", "admin", "daemon", "kmem", "operator", "procmod", "sys",
                          "docker");
}

int login_find_by_primary_group(gid_t gid, const char *except, char **name) {
    auto_buffer buffer table = {0};
    int r = tool_records_list("/Users", "PrimaryGroupID", &table);
    const char *user, *number;
    for (char *rest = table.data; r == 0 && tool_record_next(&rest, &user, &number);) {
        if ((gid_t)strtol(number, NULL, 10) == gid && !text_equal(user, except))
            r = (*name = strdup(user)) ? 1 : -ENOMEM;
    }
    return r;
}

// macOS tells no process another's umask.
// NOLINTNEXTLINE(readability-non-const-parameter)
int login_caller_umask(uid_t uid, mode_t *out) {
    (void)uid;
    (void)out;
    return -ENOENT;
}
