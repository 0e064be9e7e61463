// The shared stores from the service's start to its stop.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"
#include "engine/shared/store.h"

int shared_gate_main(int argc, char **argv) {
    if (argc == 3 && text_equal(argv[1], GATE_OPTION))
        return gate_process_run(argv[2]);
    return argc == 4 && text_equal(argv[1], CHORE_OPTION) ? chore_main(argv[2], argv[3]) : -1;
}

bool stores_are_adopting(shared_stores *all) {
    const char *running = engine_observe(all->host).running;
    return running && TEXT_IS_ONE_OF(running, job_kind_name(JOB_PLAN), job_kind_name(JOB_APPLY));
}

static bool path_is_agents(shared_stores *self, const char *path) {
    auto_policy policy *rules = engine_policy(self->host);
    auto_account account agent = {0};
    inode info;
    return account_by_name(rules->agent, &agent) == 0 && inode_stat(AT_FDCWD, path, &info) == 0 &&
           info.uid == agent.uid;
}

exemption shared_exemption(shared_stores *self, const char *path) {
    if (!self)
        return EXEMPT_NOT;
    bool adopting = stores_are_adopting(self);
    exemption found = exemptions_find(&self->exempt, path, adopting);
    if (found == EXEMPT_NOT && adopting) {
        adoption_foresee(self, path);
        found = exemptions_find(&self->exempt, path, true);
    }
    // The owner may have put a directory of their own where an adopted workspace was.
    return found == EXEMPT_TREE && !path_is_agents(self, path) ? EXEMPT_NOT : found;
}

static void trouble_log(rows *seen) {
    size_t count = 0;
    const row *sorted = rows_passed(seen) ? NULL : rows_sorted(seen, &count);
    for (size_t i = 0; i < count && row_status_fails(sorted[i].status); i++) {
        if (sorted[i].status != ROW_INTRUSION) {
            log_line("guard: %s: %s", sorted[i].target, sorted[i].detail);
            return;
        }
    }
}

// Without the guard only a job changes anything, but a surface still follows its gate.
static unsigned parts_allowed(shared_stores *all, store *subject, unsigned parts) {
    json_auto_t *health = guard_health(engine_guard(all->host));
    const char *state = json_string_value(json_object_get(health, "state"));
    if (state && !text_equal(state, "off"))
        return parts;
    return gate_covers(&all->gate, &subject->held) ? 0 : parts & (PART_PLACES | PART_FILES);
}

static unsigned stores_tend(shared_stores *all, unsigned parts, bool starting) {
    auto_policy policy *rules = engine_policy(all->host);
    failure why = {""};
    auto_job lane_job job = {0};
    visit each = {all, &job, rows_new(false), .fix = true, .prompt = true};
    int r = each.out ? lane_job_begin(&job, all->memory, rules, &why) : -ENOMEM;
    pthread_mutex_lock(&all->lock);
    for (store *subject = all->stores; r == 0 && subject; subject = subject->next) {
        unsigned due = starting ? parts : parts_allowed(all, subject, parts);
        if (due && journal_state(all->memory->journal).applied && !all->memory->cancelled)
            store_tend(&each, subject, due);
    }
    pthread_mutex_unlock(&all->lock);
    if (r == 0) {
        trouble_log(each.out);
        intrusions_note(engine_intrusions(all->host), each.out, rules);
        intrusions_review(engine_intrusions(all->host));
    } else {
        log_line("guard: cannot tend the shared stores: %s", why.text[0] ? why.text : strerror(-r));
    }
    bool failed = r < 0 || rows_count(each.out, ROW_ERROR) > 0;
    rows_free(each.out);
    return failed ? parts : each.left;
}

unsigned stores_tend_promptly(shared_stores *all, unsigned parts) {
    return stores_tend(all, parts, false);
}

static void gate_mourn(void *context) {
    watcher_poke(context, PART_PLACES | PART_FILES);
}

// ACLs outlive a reboot, and the mounts and the gate do not.
static int stores_resume(shared_stores *self, failure *why) {
    auto_lanes lane_list lanes = {0};
    int r = stores_load(self, why);
    // A store stays shut unless a lane is known to need it.
    if (r == 0 && self->stores)
        (void)lane_record_list(self->memory->where->state, &lanes, why);
    for (store *each = self->stores; r == 0 && each; each = each->next) {
        each->withdrawing = !store_is_wanted(each, &lanes, NULL);
        int failed = store_attach(self, each);
        if (failed < 0 || (failed = surface_shut(&each->held)) < 0)
            log_line("isolationd: cannot reach the shared store %s: %s", each->path,
                     strerror(-failed));
    }
    pthread_mutex_lock(&self->lock);
    // A damaged record of lanes is the steps' to report, and no reason to leave a host unguarded.
    if (r == 0 && stores_announce(self, why) < 0)
        log_line("isolationd: %s", why->text);
    bool any = r == 0 && self->stores && self->watcher;
    pthread_mutex_unlock(&self->lock);
    if (any)
        watcher_poke(self, stores_tend(self, PART_PLACES | PART_FILES, true));
    return r;
}

int shared_open(struct engine *host, pass_memory *memory, shared_stores **out, failure *why) {
    shared_stores *self = malloc(sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    *self = (shared_stores){host, memory, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .exempt.lock = PTHREAD_RWLOCK_INITIALIZER};
    gate_init(&self->gate, memory->where->state, gate_mourn, self);
    *out = self; // closed with the engine, whatever happens here
    return stores_resume(self, why);
}

// The mounts stay, so that a link that was planted is still not followed.
void shared_close(shared_stores *self) {
    if (!self)
        return;
    watcher_stop(self);
    gate_stop(&self->gate);
    watcher_free(self->watcher);
    while (self->stores)
        store_remove(self, self->stores);
    exempt_set_clear(&self->exempt.shared);
    exempt_set_clear(&self->exempt.foreseen);
    free(self);
}
