#include "engine/workspace/repository.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/pass/zone.h"
#include "engine/workspace/programs.h"

static int directory_is_top(const char *path) {
    int r = entry_exists(path, ".git");
    if (r != 0 || (r = entry_exists(path, ".jj")) != 0)
        return r;
    // A git-dir within a working tree stands for that tree.
    if (strstr(path, "/.git/") || strstr(path, "/.jj/") || text_equal(path_name(path), ".git"))
        return 0;
    auto_close int fd = walk_pin(path);
    return fd == -ENOENT ? 0 : fd < 0 ? fd : zone_detect_git(fd);
}

int repository_find(const char *directory, char **top) {
    auto_free char *path = strdup(directory);
    if (!path)
        return -ENOMEM;
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        int r = directory_is_top(path);
        if (r < 0)
            return r;
        if (r > 0) {
            *top = pointer_take(&path);
            return 0;
        }
    }
    return -ENOENT;
}

static int place_check(lane_job *job, const char *path) {
    if (strchr(path, '\n'))
        return failure_set(job->why, LANE_REFUSED,
                           "%s has a line break in its path, which git cannot borrow from", path);
    if (paths_holding(&job->rules->roots, path))
        return 0;
    return failure_set(job->why, LANE_REFUSED,
                       "%s is outside the roots; add it to \"roots\" in %s and run "
                       "'isolation apply'",
                       path, job->rules->path);
}

static int git_dir_ask(lane_job *job, lane *self, bool has_git) {
    auto_buffer buffer printed = {0};
    const lane_call call = {
        .as = AS_OWNER,
        .words = has_git ? WORDS("git", "rev-parse", "--path-format=absolute", "--git-common-dir")
                         : WORDS("jj", "git", "root", "--ignore-working-copy"),
        .directory = self->repository};
    int r = lane_run(job, self, &call, &printed);
    if (r < 0)
        return r;
    if (printed.size > 0)
        printed.data[printed.size - 1] = '\0';
    if (!(self->git_dir = realpath(printed.data, NULL)))
        return failure_set(job->why, LANE_REFUSED, "cannot find the git-dir of %s: %s",
                           self->repository, strerror(errno));
    return 0;
}

int repository_identify(lane_job *job, lane *self) {
    int jj = entry_exists(self->repository, ".jj"), git = entry_exists(self->repository, ".git");
    if (jj < 0 || git < 0)
        return jj < 0 ? jj : git;
    self->uses_jj = jj;
    int r = place_check(job, self->repository);
    if (r < 0 || (r = lane_repository_check(job, self)) < 0 ||
        (r = git_dir_ask(job, self, git || !jj)) < 0 || (r = place_check(job, self->git_dir)) < 0)
        return r;
    const char *below = path_below(self->git_dir, self->repository);
    bool checked = below && (text_equal(below, ".git") || text_after(below, ".jj/"));
    return checked ? 0 : lane_repository_check(job, self);
}

static int revset_resolve(lane_job *job, const lane *self, const char *revset, object_id *out) {
    auto_free char *option = text_format("--revisions=latest((%s) ~ root())", revset);
    auto_buffer buffer printed = {0};
    if (!option)
        return -ENOMEM;
    int r = lane_run(job, self,
                     &(lane_call){.as = AS_OWNER,
                                  .words = WORDS("jj", "log", "--ignore-working-copy", "--no-graph",
                                                 option, "--template=commit_id"),
                                  .may_fail = true},
                     &printed);
    return r < 0 ? r : r > 0 || !object_id_parse(printed.data, out);
}

// A linked worktree has a HEAD of its own, so git must find its git-dir from the working tree.
static const char *revision_directory(const lane *self) {
    return self->uses_jj ? NULL : self->repository;
}

int repository_resolve(lane_job *job, const lane *self, const char *revision, object_id *out) {
    int r = self->uses_jj ? revset_resolve(job, self, revision, out) : 1;
    if (r <= 0 || (self->uses_jj && revision[0] == '@'))
        return r;
    auto_free char *commit = text_format("%s^{commit}", revision);
    if (!commit)
        return -ENOMEM;
    r = lane_run_id(job, self,
                    &(lane_call){.as = AS_OWNER,
                                 .words = WORDS("git", "rev-parse", "-q", "--verify",
                                                "--end-of-options", commit),
                                 .directory = revision_directory(self),
                                 .may_fail = true},
                    out);
    return r < 0 ? r : r > 0;
}

// The full name of the ref that `revision` is; NULL if it is none, as HEAD~2 is.
static int ref_name(lane_job *job, const lane *self, const char *revision, char **out) {
    auto_buffer buffer printed = {0};
    int r =
        lane_run(job, self,
                 &(lane_call){.as = AS_OWNER,
                              .words = WORDS("git", "rev-parse", "--verify", "--symbolic-full-name",
                                             "--end-of-options", revision),
                              .directory = revision_directory(self)},
                 &printed);
    if (r < 0 || printed.size <= 1)
        return r;
    return (*out = strndup(printed.data, printed.size - 1)) ? 0 : -ENOMEM;
}

int repository_follow(lane_job *job, lane *self, const char *revision, object_id *out) {
    const char *wanted = revision ? revision : self->uses_jj ? "@-" : "HEAD";
    int r = repository_resolve(job, self, wanted, out);
    if (r > 0 && revision)
        return failure_set(job->why, LANE_REFUSED, "%s names no commit in %s", revision,
                           self->repository);
    if (r > 0)
        return failure_set(job->why, LANE_REFUSED,
                           "%s is empty: there is no commit to start from; make one first",
                           self->repository);
    if (r < 0)
        return r;
    free(pointer_take(&self->follows));
    if (self->uses_jj)
        return (self->follows = strdup(wanted)) ? 0 : -ENOMEM;
    return ref_name(job, self, wanted, &self->follows);
}
