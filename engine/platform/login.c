// The part of login.h that is the same on every system.

#include "engine/platform/login.h"

#include <grp.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    GROUP_RECORD_MAX = 1 << 20
};

bool login_is_provisioned(const account *user) {
    return text_after(user->comment, LOGIN_AGENT_MARK) != NULL;
}

int login_was_created(const account *agent) {
    auto_free char *home = login_new_home(agent->name);
    if (!home)
        return -ENOMEM;
    return text_equal(agent->comment, LOGIN_AGENT_MARK) && text_equal(agent->home, home) &&
           agent->uid > 0 && agent->uid < login_first_person_uid;
}

int login_has_ssh_keys(const account *user) {
    static const char *const files[] = {".ssh/authorized_keys", ".ssh/authorized_keys2"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        auto_free char *path = path_join(user->home, files[i]);
        if (!path)
            return -ENOMEM;
        struct stat status = {0};
        if (stat(path, &status) < 0 && errno != ENOENT && errno != ENOTDIR)
            return last_error();
        if (status.st_size > 0)
            return 1;
    }
    return 0;
}

int login_group_name(gid_t gid, char **name) {
    auto_free char *record = malloc(GROUP_RECORD_MAX);
    if (!record)
        return -ENOMEM;
    struct group entry, *found = NULL;
    int error = getgrgid_r(gid, &entry, record, GROUP_RECORD_MAX, &found);
    if (!found)
        return error ? -error : -ENOENT;
    *name = strdup(found->gr_name);
    return *name ? 0 : -ENOMEM;
}
