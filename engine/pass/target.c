#include "engine/pass/target.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/probes.h"

#define APPLY "isolation apply"

int target_load(target *self) {
    int r = self->loaded ? 0 : permissions_read(self->fd, &self->info, &self->current);
    self->loaded = r == 0;
    return r;
}

bool target_is_closed(const pass *self, const target *found) {
    stance now = permissions_stance(&found->current, &self->ids);
    return (now == STANCE_HELD || now == STANCE_SEALED) &&
           (!PERMISSIONS_HEED_MODE || found->info.mode & S_IRWXG);
}

static void target_report(scout *self, const target *found, const duty *due, row_status status,
                          const char *detail, const char *fix) {
    rows *out = self->pass->request.out;
    self->private_count += due->private;
    if (!rows_listing(out, due->step, status)) {
        if (status == ROW_OK)
            self->ok++;
        else
            rows_tally(out, status, 1);
        return;
    }
    auto_free char *path = path_join(found->directory, found->name);
    if (due->origin)
        rows_addf(out, due->step, status, path, fix, "%s (%s leads here)", detail, due->origin);
    else if (due->rule)
        rows_addf(out, due->step, status, path, fix, "%s (it holds a secret: %s)", detail,
                  due->rule);
    else
        rows_addf(out, due->step, status, path, fix, "%s", detail);
}

static const char *error_remedy(int error) {
    switch (error) {
    case -ENOTSUP:
    case -EROFS:
        return "mount it writable and with ACLs, or outside the roots";
    case -EPERM:
        return REMEDY_FOR_ACL_EPERM;
    case -E2BIG:
        return "shorten its ACL to 116 entries or fewer";
    case -ELOOP:
        return "list a directory above it in exclude";
    default:
        return NULL;
    }
}

void target_fail(scout *self, const target *found, step_id step, const char *action, int error) {
    rows *out = self->pass->request.out;
    auto_free char *path = path_join(found->directory, found->name);
    const char *remedy = error_remedy(error);
    if (remedy)
        rows_addf(out, step, ROW_ERROR, path, remedy, "cannot %s: %s", action,
                  error == -ELOOP   ? "it lies too deep"
                  : error == -E2BIG ? "its ACL is too long"
                                    : strerror(-error));
    else
        rows_add_error(out, step, path, action, error);
}

bool target_intruded(scout *self, const target *found, step_id step) {
    if (found->info.uid != self->pass->ids.agent)
        return false;
    auto_free char *path = path_join(found->directory, found->name);
    if (!path || pass_first_sight(self->pass, "intrusion", path))
        rows_addf(
            self->pass->request.out, step, ROW_INTRUSION, path,
            "inspect it before you run git or jj there, then delete it or chown it to yourself",
            "the agent owns it");
    return true;
}

static const char *goal_text(const duty *due) {
    switch (due->goal) {
    case GOAL_SHARED:
    case GOAL_OPENED:
        return "read-only to the agent";
    case GOAL_PASSAGE:
        return "the agent may only pass through";
    case GOAL_KEEP:
    case GOAL_UNWRITABLE:
        return "the agent cannot change it";
    default:
        return due->private ? "private, so closed to the agent" : "closed to the agent";
    }
}

void target_vouch(scout *self, const target *found, const duty *due) {
    if (self->pass->request.mode == PASS_PROBE)
        probes_add(self, found, due);
    else if (pass_takes(self->pass, due->step))
        target_report(self, found, due, ROW_OK, goal_text(due), NULL);
}

static unsigned rights_to_read(const target *found) {
    return S_ISDIR(found->info.mode) ? RIGHT_READ | RIGHT_SEARCH : RIGHT_READ;
}

static unsigned rights_forbidden(const target *found, access_goal goal) {
    switch (goal) {
    case GOAL_KEEP:
        return 0;
    case GOAL_PASSAGE:
        return RIGHT_WRITE | RIGHT_READ;
    case GOAL_HELD:
    case GOAL_CLOSED:
        return RIGHT_WRITE | rights_to_read(found);
    default:
        return RIGHT_WRITE;
    }
}

static unsigned rights_required(const target *found, access_goal goal) {
    if (goal == GOAL_PASSAGE)
        return RIGHT_SEARCH;
    return goal == GOAL_SHARED || goal == GOAL_OPENED ? rights_to_read(found) : 0;
}

// The kernel's word on a target.
typedef struct {
    unsigned breach, lack;
    bool lasting;
} finding;

static int kernel_ask(const scout *self, const target *found, access_goal goal, finding *out) {
    unsigned forbidden = rights_forbidden(found, goal), required = rights_required(found, goal);
    inquiry_answer answer;
    int r = inquiry_ask(&self->pass->inquiry, found->fd, forbidden | required, &answer);
    if (r == 0)
        *out = (finding){answer.rights & forbidden, required & ~answer.rights, answer.lasting};
    return r;
}

static const char *finding_text(const target *found, const duty *due, finding seen) {
    if (seen.breach & RIGHT_WRITE)
        return S_ISDIR(found->info.mode) ? "the agent can create, rename and delete in it"
                                         : "the agent can write it";
    if (seen.breach)
        return S_ISDIR(found->info.mode) ? "the agent can look into it" : "the agent can read it";
    if (seen.lack)
        return due->goal == GOAL_PASSAGE ? "the agent cannot pass through it"
                                         : "the agent cannot read it";
    return S_ISDIR(found->info.mode) && due->birth == BIRTH_CLOSED
               ? "its entries for the agent, or those that new files inherit, are not in place"
               : "its entry for the agent is not in place";
}

static void target_want(const scout *self, const target *found, access_goal goal, birth_goal birth,
                        permissions *wanted) {
    permissions_copy(wanted, &found->current);
    permissions_shape(wanted, &found->info, &self->pass->ids, goal, birth);
}

// The look may be a while old, and writing back a stale ACL would undo a chmod.
// -EAGAIN if a closed file has changed meanwhile, since then it is no longer the one we judged.
static int target_refresh(const scout *self, target *found, access_goal goal) {
    inode now;
    int r = inode_stat(found->fd, "", &now);
    if (r < 0)
        return r;
    bool file = !S_ISDIR(now.mode);
    bool moved = now.changed != found->info.changed || now.mode != found->info.mode;
    if (!moved && (!file || now.links == 1))
        return 0;
    const boundary_ids *ids = &self->pass->ids;
    stance was = permissions_stance(&found->current, ids);
    found->info = now;
    found->loaded = false;
    if ((r = target_load(found)) < 0 || goal != GOAL_SHARED)
        return r;
    stance is = permissions_stance(&found->current, ids);
    bool closed = is == STANCE_HELD || is == STANCE_SEALED;
    return closed && (is != was || (moved && file)) ? -EAGAIN : 0;
}

static int target_write(const scout *self, target *found, const duty *due, access_goal goal) {
    journal *book = self->pass->request.memory->journal;
    int r = target_refresh(self, found, goal);
    if (r < 0)
        return r;
    permissions wanted;
    target_want(self, found, goal, due->birth, &wanted);
    if (permissions_equal(&wanted, &found->current))
        return 0;
    if (wanted.count > PERMISSIONS_FOREIGN_MAX)
        return -E2BIG;
    if ((due->scope && (r = journal_scope_add(book, due->scope_kind, due->scope)) < 0) ||
        (r = journal_note(book, &found->info, &found->current, &wanted)) < 0 ||
        (r = permissions_write(found->fd, &found->current, &wanted)) < 0)
        return r;
    permissions_copy(&found->current, &wanted);
    return 1;
}

// 1 if it was changed.
static int target_change(const scout *self, target *found, const duty *due, access_goal goal) {
    pass_memory *memory = self->pass->request.memory;
    pthread_mutex_t *lock =
        &memory->inode_locks[found->info.number % COUNT_OF(memory->inode_locks)];
    pthread_mutex_lock(lock);
    int r = target_write(self, found, due, goal);
    pthread_mutex_unlock(lock);
    return r;
}

int target_settle_birth(scout *self, target *found, const duty *due) {
    if (self->pass->request.mode != PASS_FIX || !pass_takes(self->pass, due->step))
        return 0;
    int r = target_load(found);
    if (r < 0)
        return r;
    permissions wanted;
    target_want(self, found, GOAL_KEEP, due->birth, &wanted);
    if (permissions_equal(&wanted, &found->current) ||
        (r = target_change(self, found, due, GOAL_KEEP)) <= 0)
        return r;
    // So that our own change is no reason to read it again. Another's chmod still is.
    inode now;
    if (inode_stat(found->fd, "", &now) == 0)
        found->info.changed = now.changed;
    return r;
}

static settlement target_give_up(scout *self, const target *found, const duty *due,
                                 const char *action, int error) {
    target_fail(self, found, due->step, action, error);
    return rights_forbidden(found, due->goal) & RIGHT_READ ? SETTLED_UNSAFE : SETTLED_FOR_NOW;
}

static void target_report_pending(scout *self, const target *found, const duty *due) {
    const pass_request *request = &self->pass->request;
    target_report(self, found, due, ROW_PENDING, "safe, and waiting to be looked at",
                  request->guarded || request->guardian ? "isolation guard wait" : APPLY);
}

static settlement target_fix(scout *self, target *found, const duty *due) {
    int r = target_change(self, found, due, due->goal);
    if (r == -EAGAIN) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    if (r < 0)
        return target_give_up(self, found, due, "change its ACL", r);
    row_status status = r > 0 || due->changed ? ROW_CHANGED : ROW_OK;
    finding seen = {0};
    // Ordinary files are many, and the witness asks about each.
    if ((due->goal != GOAL_SHARED || r == 0) && (r = kernel_ask(self, found, due->goal, &seen)) < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    if (seen.breach)
        return target_give_up(self, found, due, "make the kernel heed its ACL", -ENOTSUP);
    target_report(self, found, due, status, goal_text(due), NULL);
    return SETTLED_FOR_NOW;
}

// The guard closes at once. Any other change moves a ctime under the owner's tools, so it may wait.
static settlement target_guard(scout *self, target *found, const duty *due) {
    const pass_guardian *guard = self->pass->request.guardian;
    auto_free char *path = path_join(found->directory, found->name);
    finding seen = {0};
    int r = path ? kernel_ask(self, found, due->goal, &seen) : -ENOMEM;
    if (r < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    bool urgent = seen.breach || due->goal == GOAL_HELD || due->goal == GOAL_PASSAGE;
    if (!urgent && !guard->change_begin(guard->context, path, found->fd, &found->info)) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    int64_t since = found->info.changed > due->arrived ? found->info.changed : due->arrived;
    settlement outcome = target_fix(self, found, due);
    if (!urgent) {
        guard->change_end(guard->context);
        echo_expect(self->pass, found->fd);
    }
    // What is only held may well be harmless.
    unsigned exposure = due->goal == GOAL_HELD ? seen.breach & RIGHT_WRITE : seen.breach;
    if (exposure && !due->unreachable && outcome != SETTLED_UNSAFE)
        guard->exposed(guard->context, path, due->step, finding_text(found, due, seen), since);
    return outcome;
}

static settlement target_judge(scout *self, target *found, const duty *due, finding seen,
                               const permissions *wanted) {
    const pass *shared = self->pass;
    bool shaped = permissions_equal(wanted, &found->current);
    if (shaped && !seen.breach && !seen.lack) {
        target_vouch(self, found, due);
        return seen.lasting ? SETTLED_LASTING : SETTLED_FOR_NOW;
    }
    bool lenient = due->lenient || (shared->request.guarded && due->birth == BIRTH_KEEP);
    if (!shaped && !seen.breach &&
        (lenient || permissions_lag(&found->current, wanted, &shared->ids))) {
        target_report_pending(self, found, due);
        return SETTLED_FOR_NOW;
    }
    if (seen.breach & RIGHT_WRITE)
        rows_note_writable(shared->request.out);
    const char *fix = due->manual ? due->manual
                      : shaped ? "find what overrides its ACL, such as a mount or a security module"
                               : APPLY;
    target_report(self, found, due, ROW_DRIFT, finding_text(found, due, seen), fix);
    return seen.breach & RIGHT_READ ? SETTLED_UNSAFE : SETTLED_FOR_NOW;
}

// An entry for the agent that is older than the journal is somebody else's, even if it suits us.
static int target_adopt(const scout *self, const target *found) {
    journal *book = self->pass->request.memory->journal;
    int64_t since = journal_state(book).since;
    // Looked at again, as we may have changed it under another name meanwhile.
    inode now = found->info;
    int r = inode_predates(&now, since) ? inode_stat(found->fd, "", &now) : 0;
    return r < 0 || !inode_predates(&now, since)
               ? r
               : journal_note(book, &now, &found->current, &found->current);
}

settlement target_settle(scout *self, target *found, const duty *due) {
    const pass *shared = self->pass;
    if (shared->request.mode == PASS_PROBE || !pass_takes(shared, due->step)) {
        target_vouch(self, found, due);
        return SETTLED_FOR_NOW;
    }
    finding seen = {0};
    int r = due->lazy ? kernel_ask(self, found, due->goal, &seen) : 0;
    if (r < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    if (due->lazy && !seen.breach) {
        target_vouch(self, found, due);
        return seen.lasting ? SETTLED_LASTING : SETTLED_FOR_NOW;
    }
    if ((r = target_load(found)) < 0)
        return target_give_up(self, found, due, "read its ACL", r);
    permissions wanted;
    target_want(self, found, due->goal, due->birth, &wanted);
    if (shared->request.mode == PASS_FIX && !due->manual) {
        if (due->changed || !permissions_equal(&wanted, &found->current))
            return shared->request.guardian ? target_guard(self, found, due)
                                            : target_fix(self, found, due);
        if ((r = target_adopt(self, found)) < 0)
            return target_give_up(self, found, due, "journal it", r);
    }
    if (!due->lazy && (r = kernel_ask(self, found, due->goal, &seen)) < 0)
        return target_give_up(self, found, due, "ask the kernel about it", r);
    return target_judge(self, found, due, seen, &wanted);
}
