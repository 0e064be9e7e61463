#include "engine/declaration/trust.h"

#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/volume.h"

enum {
    LINKS_MAX = 40
};

// With a POSIX ACL the group bits are its mask, so they bound every named user and group too.
// In a sticky directory nobody can replace root's entry, which is judged next.
static void entry_judge(trust *self, bool last) {
    mode_t mode = self->status.st_mode;
    bool harmless = S_ISLNK(mode) || (!last && S_ISDIR(mode) && (mode & S_ISVTX));
    if (self->status.st_uid != 0) {
        self->flaw = "is not owned by root";
        self->remedy = "chown -h root";
    } else if (!harmless && (mode & (S_IWGRP | S_IWOTH))) {
        self->flaw = mode & S_IWOTH ? "is writable by everybody"
                                    : "is writable by its group or through an ACL";
        self->remedy = "chmod go-w";
    }
}

static int acl_judge(trust *self) {
    int r = self->flaw ? 0 : volume_acl_exceeds_mode(self->path, false);
    if (r > 0) {
        self->flaw = "is writable through an ACL";
        self->remedy = "chmod -h -N";
    }
    return r;
}

static void path_ascend(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        slash[slash == path] = '\0';
}

static int path_descend(char path[PATH_MAX], const char *name) {
    size_t size = strlen(path), room = PATH_MAX - size;
    if (text_equal(name, ".."))
        path_ascend(path);
    else if (!text_equal(name, ".") &&
             (size_t)snprintf(path + size, room, "%s%s", size > 1 ? "/" : "", name) >= room)
        return -ENAMETOOLONG;
    return 0;
}

// Steps back from the link at `path`, and gives what is now left to resolve.
static char *link_follow(char path[PATH_MAX], const char *rest) {
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target - 1);
    if (size < 0)
        return NULL;
    target[size] = '\0';
    path_ascend(path);
    if (target[0] == '/')
        path[1] = '\0';
    return text_format("./%s/%s", target, rest);
}

int trust_examine(const char *path, trust *out) {
    *out = (trust){.path = "/"};
    auto_free char *pending = text_format("./%s", path);
    if (!pending)
        return -ENOMEM;
    int links = 0;
    for (char *rest = pending, *name; !out->flaw && (name = strsep(&rest, "/"));) {
        if (!name[0])
            continue;
        int r = path_descend(out->path, name);
        if (r < 0 || lstat(out->path, &out->status) < 0)
            return r < 0 ? r : last_error();
        entry_judge(out, !rest || !rest[strspn(rest, "/")]);
        if ((r = acl_judge(out)) < 0)
            return r;
        if (out->flaw || !S_ISLNK(out->status.st_mode))
            continue;
        if (++links > LINKS_MAX)
            return -ELOOP;
        rest = link_follow(out->path, rest ? rest : "");
        if (!rest)
            return last_error();
        free(pending);
        pending = rest;
    }
    return 0;
}

int trust_programs(const char *directory, failure *why) {
    static const char *const names[] = {"isolationd", "isolation"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        auto_free char *path = path_join(directory, names[i]);
        trust found;
        int r = path ? trust_examine(path, &found) : -ENOMEM;
        if (r < 0)
            return failure_set(why, r, "cannot find %s in %s: %s", names[i], directory,
                               strerror(-r));
        if (found.flaw)
            return failure_set(why, -EPERM,
                               "root must not run %s, since %s %s; install the programs where "
                               "only root can write",
                               path, found.path, found.flaw);
    }
    return 0;
}
