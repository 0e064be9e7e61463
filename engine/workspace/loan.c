// Lending the owner's objects. The lane names the owner's store as an alternate, and a ref in the
// owner's repository pins each tip that the lane is given. What the agent cannot read is copied.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/repository.h"

enum {
    LENT_REFS_MAX = 100, // of branches, and of tags: the newest
};

typedef struct {
    strings ids;
    buffer refs; // update-ref commands for the lane
    strings branches;
    size_t tags;
} loan;

static void loan_clear(loan *self) {
    strings_clear(&self->ids);
    strings_clear(&self->branches);
    buffer_clear(&self->refs);
}

static int loan_add(loan *self, const char *prefix, const char *name, const object_id *id) {
    if (!strings_contain(&self->ids, id->hex) && strings_add(&self->ids, id->hex) < 0)
        return -ENOMEM;
    return buffer_printf(&self->refs, "update %s%s %s\n", prefix, name, id->hex);
}

static int loan_gather(lane_job *job, const lane *subject, loan *self) {
    auto_buffer buffer listed = {0};
    int r = lane_run(job, subject,
                     OWNER_GIT("for-each-ref", "--sort=-creatordate",
                               "--format=%(objectname) %(refname)", "refs/heads", "refs/tags"),
                     &listed);
    pieces_foreach(line, &listed, '\n') {
        object_id id;
        if (r < 0 || !object_id_parse(line, &id))
            continue;
        const char *branch = text_after(line + strlen(id.hex), " refs/heads/");
        const char *tag = text_after(line + strlen(id.hex), " refs/tags/");
        if (tag && self->tags++ < LENT_REFS_MAX)
            r = loan_add(self, "refs/tags/", tag, &id);
        else if (branch && self->branches.count < LENT_REFS_MAX &&
                 (r = strings_add(&self->branches, branch)) == 0)
            r = loan_add(self, "refs/remotes/origin/", branch, &id);
    }
    return r;
}

static int loan_pin(lane_job *job, const lane *subject, const loan *self) {
    auto_buffer buffer commands = {0};
    strings_foreach(id, &self->ids) {
        if (buffer_printf(&commands, "update " PIN_PREFIX "%s/%s %s\n", subject->name, id, id) < 0)
            return -ENOMEM;
    }
    return lane_refs_update(job, subject, commands.data, false);
}

static int agent_file_write(lane_job *job, const lane *subject, const char *path,
                            const char *text) {
    return lane_run(job, subject,
                    &(lane_call){.as = AS_AGENT, .words = WORDS("tee", path), .input = text}, NULL);
}

static int shallow_copy(lane_job *job, const lane *subject) {
    auto_buffer buffer text = {0};
    auto_free char *path = path_join(subject->git_dir, "shallow");
    int r = path ? entry_exists(subject->git_dir, "shallow") : -ENOMEM;
    if (r <= 0 ||
        (r = lane_run(job, subject, &(lane_call){.as = AS_OWNER, .words = WORDS("cat", path)},
                      &text)) < 0)
        return r;
    return agent_file_write(job, subject, ".git/shallow", text.data);
}

static int objects_copy(lane_job *job, const lane *subject, const loan *self, bool first) {
    auto_buffer buffer wanted = {0};
    strings_foreach(id, &self->ids) {
        if (buffer_printf(&wanted, "%s\n", id) < 0)
            return -ENOMEM;
    }
    // A lane that borrows may have lost sight of its base as well.
    int borrows = entry_exists(subject->path, ".git/objects/info/alternates");
    if (borrows < 0)
        return borrows;
    if (!first && !borrows && buffer_printf(&wanted, "^%s\n", subject->base.hex) < 0)
        return -ENOMEM;
    const lane_call pack = {
        .as = AS_OWNER,
        .words = WORDS("git", "pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset"),
        .input = wanted.data};
    int r = lane_pipe(job, subject, &pack, AGENT_GIT("index-pack", "--stdin"), NULL);
    return r < 0 || !first ? r
                           : lane_note(job,
                                       "The agent cannot read all the objects of %s, so the lane "
                                       "has a copy of its history.",
                                       subject->repository);
}

static int objects_lend(lane_job *job, const lane *subject, const loan *self, bool readable,
                        bool first) {
    int r = first ? 0 : entry_exists(subject->path, ".git/objects/info/alternates");
    if (r < 0)
        return r;
    if (!readable || (!first && r == 0))
        return objects_copy(job, subject, self, first);
    if (!first)
        return 0;
    auto_free char *line = text_format("%s/objects\n", subject->git_dir);
    return line ? agent_file_write(job, subject, ".git/objects/info/alternates", line) : -ENOMEM;
}

// git-lfs finds the owner's content through the alternate, if it may read it.
static int lfs_lend(lane_job *job, const lane *subject, const object_id *commit, bool borrowing) {
    int r = entry_exists(subject->git_dir, "lfs/objects");
    if (r <= 0)
        return r;
    if (borrowing && (r = repository_objects_readable(job, subject, "lfs/objects")) != 0)
        return r < 0 ? r : 0;
    return lfs_bring(job, subject, AS_OWNER, WORDS("--no-walk", commit->hex), NULL);
}

static int refs_give(lane_job *job, const lane *subject, const char *commands) {
    return lane_run(job, subject,
                    &(lane_call){.as = AS_AGENT,
                                 .words = WORDS("git", "update-ref", "--stdin"),
                                 .input = commands},
                    NULL);
}

// On its own and first, since a branch "a" that is gone stands in the way of a new "a/b".
static int branches_prune(lane_job *job, const lane *subject, const loan *self) {
    auto_buffer buffer listed = {0}, commands = {0};
    int r = lane_run(
        job, subject,
        AGENT_GIT("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin"), &listed);
    pieces_foreach(branch, &listed, '\n') {
        if (r == 0 && !strings_contain(&self->branches, branch))
            r = buffer_printf(&commands, "delete refs/remotes/origin/%s\n", branch);
    }
    return r < 0 || commands.size == 0 ? r : refs_give(job, subject, commands.data);
}

static int loan_give(lane_job *job, const lane *subject, const object_id *commit, bool first) {
    __attribute__((cleanup(loan_clear))) loan self = {0};
    int readable = repository_objects_readable(job, subject, "objects");
    int r = readable < 0 ? readable : loan_add(&self, BASE_REF, "", commit);
    if (r < 0 || (r = loan_gather(job, subject, &self)) < 0 ||
        (r = loan_pin(job, subject, &self)) < 0 || (r = shallow_copy(job, subject)) < 0 ||
        (r = objects_lend(job, subject, &self, readable, first)) < 0 ||
        (r = entry_exists(subject->path, ".git/objects/info/alternates")) < 0 ||
        (r = lfs_lend(job, subject, commit, r)) < 0 ||
        (!first && (r = branches_prune(job, subject, &self)) < 0))
        return r;
    return refs_give(job, subject, self.refs.data);
}

int loan_make(lane_job *job, const lane *self, const object_id *commit) {
    return loan_give(job, self, commit, false);
}

int loan_end(lane_job *job, const lane *self) {
    auto_free char *pins = text_format(PIN_PREFIX "%s", self->name);
    auto_buffer buffer commands = {0};
    int r = pins
                ? lane_run(job, self, OWNER_GIT("for-each-ref", "--format=delete %(refname)", pins),
                           &commands)
                : -ENOMEM;
    return r < 0 || commands.size == 0 ? r : lane_refs_update(job, self, commands.data, false);
}

// Nothing of the owner's configuration is copied, so no credential can be.
static int config_write(lane_job *job, const lane *self) {
    static const char lfs[] = "[filter \"lfs\"]\n"
                              "\tclean = git-lfs clean -- %f\n"
                              "\tsmudge = git-lfs smudge -- %f\n"
                              "\tprocess = git-lfs filter-process\n"
                              "\trequired = true\n"
                              "[lfs]\n\tskipDownloadErrors = true\n";
    int uses_lfs = entry_exists(self->git_dir, "lfs/objects");
    if (uses_lfs < 0)
        return uses_lfs;
    int r = uses_lfs
                ? lane_run(job, self,
                           &(lane_call){.as = AS_AGENT, .words = WORDS("git-lfs", "version")}, NULL)
                : 0;
    if (r < 0)
        return r;
    auto_free char *email = lane_agent_email(job);
    auto_free char *text =
        email ? text_format("[user]\n\tname = %s\n\temail = %s\n[submodule]\n\tactive = .\n%s",
                            job->agent.name, email, uses_lfs ? lfs : "")
              : NULL;
    return text ? lane_run(job, self,
                           &(lane_call){.as = AS_AGENT,
                                        .words = WORDS("tee", "-a", ".git/config"),
                                        .input = text},
                           NULL)
                : -ENOMEM;
}

int tree_create(lane_job *job, const lane *self, const char *branch) {
    const char *format =
        strlen(self->base.hex) == 40 ? "--object-format=sha1" : "--object-format=sha256";
    // The files backend, which jj and every git can read.
    const lane_call init = {.as = AS_AGENT,
                            .words = WORDS("git", "init", "-q", "--template=", format),
                            .env = WORDS("GIT_DEFAULT_REF_FORMAT=files")};
    int r = lane_run(job, self, &init, NULL);
    if (r < 0 || (r = config_write(job, self)) < 0 ||
        (r = loan_give(job, self, &self->base, true)) < 0)
        return r;
    const lane_call checkout = {
        .as = AS_AGENT,
        .words = branch ? WORDS("git", "checkout", "-q", "-B", branch, self->base.hex)
                        : WORDS("git", "checkout", "-q", "--detach", self->base.hex),
        .env = WORDS("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=checkout.workers",
                     "GIT_CONFIG_VALUE_0=0")};
    return lane_run(job, self, &checkout, NULL);
}
