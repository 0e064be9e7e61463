// What the agent can do to the owner's repository, from the kernel.

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/platform/inquiry.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/repository.h"

#define GUARD_PATIENCE (20 * SECOND)

// 1 if the agent has all of `rights`, else 0.
static int inode_allows(const inquiry *agent, int fd, unsigned rights) {
    inquiry_answer answer;
    int r = fd < 0 ? fd : inquiry_ask(agent, fd, rights, &answer);
    return r < 0 ? r : answer.rights == rights;
}

static int path_allows(const lane_job *job, const char *path, unsigned rights) {
    auto_close int fd = walk_pin(path);
    inquiry agent;
    int r = inquiry_begin(&agent, &job->agent);
    if (r < 0)
        return r;
    r = inode_allows(&agent, fd, rights);
    inquiry_end(&agent);
    return r;
}

static int control_paths_list(const lane *self, strings *out) {
    static const char *const names[] = {".git", ".jj"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int r = entry_exists(self->repository, names[i]);
        if (r < 0 || (r > 0 && (r = strings_adopt(out, path_join(self->repository, names[i]))) < 0))
            return r;
    }
    if (self->git_dir)
        return strings_add(out, self->git_dir);
    return out->count ? 0 : strings_add(out, self->repository);
}

static int rows_judge(lane_job *job, const lane *self, rows *seen) {
    size_t count;
    const row *sorted = rows_sorted(seen, &count);
    for (const row *each = sorted; each < sorted + count; each++) {
        if (each->status == ROW_INTRUSION || each->status == ROW_ERROR ||
            (each->status == ROW_DRIFT && rows_writable(seen)))
            return failure_set(job->why, LANE_REFUSED, "git is not run in %s: %s at %s (%s)%s%s",
                               self->repository, row_status_name(each->status), each->target,
                               each->detail ? each->detail : "", each->fix ? "; fix: " : "",
                               each->fix ? each->fix : "");
    }
    return rows_count(seen, ROW_INTRUSION) + rows_count(seen, ROW_ERROR) > 0 ? -ENOMEM : 0;
}

int lane_repository_check(lane_job *job, const lane *self) {
    int r = path_allows(job, self->repository, RIGHT_WRITE);
    if (r == -ENOENT)
        return failure_set(job->why, LANE_REFUSED, "%s does not exist any more", self->repository);
    if (r > 0)
        return failure_set(job->why, LANE_REFUSED,
                           "git is not run in %s, since the agent can write there; see "
                           "'isolation witness'",
                           self->repository);
    auto_strings strings paths = {0};
    if (r < 0 || (r = control_paths_list(self, &paths)) < 0)
        return r;
    rows *seen = rows_new(false);
    if (!seen)
        return -ENOMEM;
    const pass_request request = {job->memory,    job->rules,  PASS_OBSERVE,
                                  STEPS_BOUNDARY, .out = seen, .stop = &job->memory->cancelled};
    if ((r = pass_run_paths(&request, &paths, job->why)) == 0)
        r = rows_judge(job, self, seen);
    rows_free(seen);
    return r;
}

static int way_check(lane_job *job, const char *git_dir) {
    auto_free char *path = strdup(git_dir);
    if (!path)
        return -ENOMEM;
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        int r = path_allows(job, path, RIGHT_SEARCH);
        if (r == 0)
            return failure_set(
                job->why, LANE_REFUSED,
                "%s is closed to the agent; 'isolation explain' on it says why, and what opens it",
                path);
        if (r < 0)
            return r;
    }
    return 0;
}

int repository_await(lane_job *job, const lane *self) {
    // Whatever is still pending afterwards is found out by asking the kernel.
    if (job->host)
        (void)guard_wait(engine_guard(job->host), self->git_dir, GUARD_PATIENCE);
    return way_check(job, self->git_dir);
}

typedef struct {
    inquiry agent;
    atomic_bool closed, partial;
    atomic_int error;
} survey;

static void survey_note(survey *self, int allowed) {
    if (allowed == 0)
        self->closed = true;
    else if (allowed < 0 && allowed != -ENOENT)
        self->error = allowed;
}

static void survey_enter(void *context, size_t thread, walk_directory *directory) {
    (void)thread;
    survey *self = context;
    survey_note(self, inode_allows(&self->agent, directory->fd, RIGHT_READ | RIGHT_SEARCH));
    int r = walk_list(directory);
    if (r < 0)
        survey_note(self, r);
}

static void survey_files(void *context, size_t thread, walk_directory *directory,
                         const walk_entry *entries, size_t count) {
    (void)thread;
    survey *self = context;
    for (const walk_entry *each = entries; each < entries + count; each++) {
        const char *suffix = strrchr(each->name, '.');
        if (suffix && text_equal(suffix, ".promisor"))
            self->partial = true;
        if (text_after(each->name, "tmp_"))
            continue;
        // The agent may have no way to the objects that the owner borrows in turn.
        if (text_equal(each->name, "alternates"))
            self->closed = true;
        auto_close int fd = inode_pin(directory->fd, each->name);
        survey_note(self, inode_allows(&self->agent, fd, RIGHT_READ));
    }
}

static void survey_fail(void *context, walk_directory *parent, const char *name, int error) {
    (void)parent;
    (void)name;
    survey_note(context, error);
}

int repository_objects_readable(lane_job *job, const lane *self, const char *store) {
    static const walk_visitor visitor = {0, survey_enter, survey_files, NULL, .fail = survey_fail};
    auto_free char *path = path_join(self->git_dir, store);
    auto_close int fd = path ? walk_pin(path) : -ENOMEM;
    survey seen = {0};
    int r = fd < 0 ? fd : inquiry_begin(&seen.agent, &job->agent);
    if (r == 0) {
        r = walk_run(&visitor, &seen, fd, path, &job->memory->cancelled);
        inquiry_end(&seen.agent);
    }
    if (r == -ENOTDIR || r == -ELOOP) // a link to a store elsewhere
        return 0;
    if (r < 0 || (r = seen.error) < 0)
        return failure_set(job->why, r, "cannot look at %s/%s: %s", self->git_dir, store,
                           strerror(-r));
    if (seen.partial)
        return failure_set(job->why, LANE_REFUSED,
                           "%s is a partial clone, and a lane cannot fetch what it lacks; clone it "
                           "without --filter",
                           self->repository);
    return !seen.closed;
}
