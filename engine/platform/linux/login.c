#include "engine/platform/login.h"

#include <pthread.h>
#include <pwd.h>
#include <shadow.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum {
    RECORD_MAX = 16 * 1024,
    STATUS_MAX = 1 << 20,
    FIRST_UNRESERVED_UID = 100,
    NOBODY_UID = 65534,
    ANCESTORS_MAX = 64
};

const uid_t login_first_person_uid = 1000;

bool login_is_reserved(const account *user) {
    return user->uid < FIRST_UNRESERVED_UID || user->uid == NOBODY_UID;
}

static bool hash_is_usable(const char *hash) {
    return hash[0] != '!' && hash[0] != '*';
}

int login_has_password(const account *user) {
    char record[RECORD_MAX];
    struct passwd entry, *found = NULL;
    int error = getpwnam_r(user->name, &entry, record, sizeof record, &found);
    if (!found)
        return error ? -error : -ENODATA;
    if (!text_equal(found->pw_passwd, "x"))
        return hash_is_usable(found->pw_passwd);
    struct spwd shadow, *hidden = NULL;
    error = getspnam_r(user->name, &shadow, record, sizeof record, &hidden);
    if (!hidden)
        return error ? -error : -ENODATA;
    return hash_is_usable(hidden->sp_pwdp);
}

char *login_new_home(const char *name) {
    return path_join("/home", name);
}

bool login_group_is_privileged(const char *name) {
    static const char *const groups[] = {
        "root", "sudo",   "wheel", "admin",   "docker",   "lxd",  "incus-admin",
        "disk", "shadow", "adm",   "libvirt", "libvirtd", "kmem",
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (text_equal(name, groups[i]))
            return true;
    }
    return false;
}

int login_find_by_primary_group(gid_t gid, const char *except, char **name) {
    // The position in the user database is the whole process's.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char record[RECORD_MAX];
    struct passwd entry, *user = NULL;
    int error;
    pthread_mutex_lock(&lock);
    setpwent();
    do
        error = getpwent_r(&entry, record, sizeof record, &user);
    while (error == 0 && (user->pw_gid != gid || text_equal(user->pw_name, except)));
    endpwent();
    pthread_mutex_unlock(&lock);
    if (error)
        return error == ENOENT ? 0 : -error;
    *name = strdup(user->pw_name);
    return *name ? 1 : -ENOMEM;
}

// The number in that column of a line of /proc/PID/status, or -1.
static long status_number(const char *status, const char *label, int column, int base) {
    char *at = strstr(status, label);
    if (!at)
        return -1;
    at += strlen(label);
    long number = -1;
    for (int i = 0; i <= column; i++)
        number = strtol(at, &at, base);
    return number;
}

int login_caller_umask(uid_t uid, mode_t *out) {
    long pid = getppid();
    for (int depth = 0; pid > 0 && depth < ANCESTORS_MAX; depth++) {
        auto_free char *path = text_format("/proc/%ld/status", pid);
        auto_buffer buffer status = {0};
        int r = path ? file_read(path, STATUS_MAX, &status) : -ENOMEM;
        if (r < 0)
            return r == -ENOMEM ? r : -ENOENT;
        long mask = status_number(status.data, "\nUmask:", 0, 8);
        if (mask >= 0 && status_number(status.data, "\nUid:", 0, 10) == (long)uid &&
            status_number(status.data, "\nUid:", 1, 10) == (long)uid) {
            *out = (mode_t)mask;
            return 0;
        }
        pid = status_number(status.data, "\nPPid:", 0, 10);
    }
    return -ENOENT;
}
