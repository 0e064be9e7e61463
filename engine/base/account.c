#include "engine/base/account.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "engine/base/cleanup.h"
#include "engine/platform/posix.h"

enum {
    USER_RECORD_MAX = 16 * 1024,
    GROUP_RECORD_MAX = 1024 * 1024
};

static int groups_load(account *self) {
    for (int count = 32, room = 0; count > room;) {
        room = count;
        free(self->groups);
        self->groups = calloc((size_t)room, sizeof *self->groups);
        if (!self->groups)
            return -ENOMEM;
        if (user_groups_list(self->name, self->gid, self->groups, &count) >= 0) {
            self->group_count = (size_t)count;
            return 0;
        }
    }
    return -EIO;
}

static int account_fill(int error, const struct passwd *user, account *out) {
    if (!user)
        return error ? -error : -ENOENT;
    account found = {
        .name = strdup(user->pw_name),
        .home = strdup(user->pw_dir),
        .shell = strdup(user->pw_shell),
        .comment = strdup(user->pw_gecos),
        .uid = user->pw_uid,
        .gid = user->pw_gid,
    };
    bool whole = found.name && found.home && found.shell && found.comment;
    int r = whole ? groups_load(&found) : -ENOMEM;
    if (r < 0)
        account_clear(&found);
    else
        *out = found;
    return r;
}

int account_by_name(const char *name, account *out) {
    char record[USER_RECORD_MAX];
    struct passwd user, *found = NULL;
    int error = getpwnam_r(name, &user, record, sizeof record, &found);
    return account_fill(error, found, out);
}

int account_by_uid(uid_t uid, account *out) {
    char record[USER_RECORD_MAX];
    struct passwd user, *found = NULL;
    int error = getpwuid_r(uid, &user, record, sizeof record, &found);
    return account_fill(error, found, out);
}

int group_by_name(const char *name, gid_t *out) {
    auto_free char *record = malloc(GROUP_RECORD_MAX);
    if (!record)
        return -ENOMEM;
    struct group group, *found = NULL;
    int error = getgrnam_r(name, &group, record, GROUP_RECORD_MAX, &found);
    if (!found)
        return error ? -error : -ENOENT;
    *out = found->gr_gid;
    return 0;
}

bool account_in_group(const account *self, gid_t gid) {
    for (size_t i = 0; i < self->group_count; i++) {
        if (self->groups[i] == gid)
            return true;
    }
    return false;
}

void account_clear(account *self) {
    free(self->name);
    free(self->home);
    free(self->shell);
    free(self->comment);
    free(self->groups);
    *self = (account){0};
}
