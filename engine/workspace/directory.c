#include "engine/workspace/directory.h"

#include <ctype.h>
#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/lane_access.h"
#include "engine/workspace/programs.h"

enum {
    LABEL_MAX = 40,
    DIGEST_BYTES = 4
};

int lane_directory_choose(lane_job *job, lane *self) {
    unsigned char digest[crypto_hash_sha256_BYTES];
    char hex[DIGEST_BYTES * 2 + 1], label[LABEL_MAX + 1] = "";
    crypto_hash_sha256(digest, (const unsigned char *)self->git_dir, strlen(self->git_dir));
    sodium_bin2hex(hex, sizeof hex, digest, DIGEST_BYTES);
    // Build tools trip over spaces and worse in a path.
    const char *name = path_name(self->repository);
    for (size_t i = 0; i < LABEL_MAX && name[i]; i++)
        label[i] = isalnum((unsigned char)name[i]) || (i > 0 && name[i] == '-') ? name[i] : '_';
    auto_free char *top = lanes_directory(job->memory->where->state);
    self->path = top ? text_format("%s/%s-%s/%s", top, label, hex, self->name) : NULL;
    return self->path ? 0 : -ENOMEM;
}

// Makes it, or opens it if it may exist and is root's. Gives its descriptor.
static int directory_claim(const char *path, bool may_exist) {
    if (mkdir(path, 0700) < 0 && !(may_exist && errno == EEXIST))
        return last_error();
    auto_close int pinned = walk_pin(path);
    inode info;
    int r = pinned < 0 ? pinned : inode_stat(pinned, "", &info);
    if (r < 0)
        return r;
    return S_ISDIR(info.mode) && info.uid == 0 ? inode_reopen(pinned) : -EPERM;
}

static int directory_explain(lane_job *job, const char *path, int error) {
    if (error == -EEXIST)
        return failure_set(job->why, LANE_REFUSED,
                           "%s exists and is no open lane; move it away, or choose another name",
                           path);
    return failure_set(job->why, error, "cannot make %s: %s", path,
                       error == -EPERM ? "it is not a directory of root's" : strerror(-error));
}

static int shared_directory_make(lane_job *job, const char *path, bool is_lane) {
    auto_close int fd = directory_claim(path, !is_lane);
    int r = fd < 0 ? fd : lane_access_give(fd, job->rules->owner.uid, is_lane);
    if (r == 0 && fchown(fd, is_lane ? job->agent.uid : 0, job->agent.gid) < 0)
        r = last_error();
    if (r < 0 && fd >= 0)
        (void)rmdir(path); // unless it holds lanes
    return r < 0 ? directory_explain(job, path, r) : 0;
}

int lane_directory_make(lane_job *job, const lane *self) {
    auto_free char *parent = path_parent(self->path);
    auto_free char *top = parent ? path_parent(parent) : NULL;
    int r = top ? shared_directory_make(job, top, false) : -ENOMEM;
    if (r < 0 || (r = shared_directory_make(job, parent, false)) < 0)
        return r;
    return shared_directory_make(job, self->path, true);
}

static int directory_remove(lane_job *job, lane_actor as, const char *path) {
    if (rmdir(path) == 0 || errno == ENOENT)
        return 0;
    const lane none = {0};
    lane_call delete = {.as = as,
                        .words = WORDS("find", path, "-xdev", "-mindepth", "1", "-delete"),
                        .directory = "/",
                        .may_fail = true};
    int r = lane_run(job, &none, &delete, NULL);
    // Go's module cache, for one, has directories that cannot be written.
    if (r > 0 && (r = lane_run(job, &none,
                               &(lane_call){.as = as,
                                            .words = WORDS("chmod", "-R", "u+rwX", path),
                                            .directory = "/",
                                            .may_fail = true},
                               NULL)) >= 0) {
        delete.may_fail = false;
        r = lane_run(job, &none, &delete, NULL);
    }
    if (r == 0 && rmdir(path) < 0)
        return failure_set(job->why, LANE_REFUSED,
                           "cannot remove %s: %s; end what is at work there, and try again", path,
                           strerror(errno));
    return r;
}

int lane_directory_delete(lane_job *job, const lane *self) {
    auto_free char *parent = path_parent(self->path);
    int r = parent ? directory_remove(job, AS_AGENT, self->path) : -ENOMEM;
    if (r == 0)
        (void)rmdir(parent); // unless it holds other lanes
    return r;
}

int quarantine_delete(lane_job *job, const char *path) {
    return directory_remove(job, AS_OWNER, path);
}

int quarantine_make(lane_job *job, char **path) {
    auto_free char *top = lanes_directory(job->memory->where->state);
    auto_free char *made = top ? path_join(top, ".review") : NULL;
    int r = made ? quarantine_delete(job, made) : -ENOMEM;
    if (r < 0)
        return r;
    auto_close int fd = directory_claim(made, false);
    if (fd < 0 || fchown(fd, job->rules->owner.uid, job->rules->owner.gid) < 0)
        return directory_explain(job, made, fd < 0 ? fd : last_error());
    *path = pointer_take(&made);
    return 0;
}
