// The order of a pass. Whatever closes comes before whatever opens, and the way down to the roots
// is opened last, so a pass that is cut short has opened no secret.

#include "engine/pass/pass.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/locations.h"
#include "engine/pass/holdings.h"
#include "engine/pass/paths.h"
#include "engine/pass/probes.h"
#include "engine/pass/readings.h"
#include "engine/pass/revert.h"
#include "engine/pass/trail.h"
#include "engine/pass/tree.h"
#include "engine/pass/ways.h"

// Before the agent and its group exist, a plan is made for a user that nothing names.
#define STRANGER ((uid_t)-3)

bool pass_first_sight(pass *self, const char *purpose, const char *text) {
    const mark_key parts[] = {marks_key(self->seen, purpose, strlen(purpose)),
                              marks_key(self->seen, text, strlen(text))};
    mark_key key = marks_key(self->seen, parts, sizeof parts);
    if (marks_get(self->seen, key).value)
        return false;
    int r = marks_set(self->seen, key, (mark){.value = 1});
    if (r < 0) {
        rows_add_error(self->request.out, STEP_DENY_CONTROL, text, "keep track of it", r);
        self->unsafe = true; // the caller passes over it, and it may be a secret
    }
    return r == 0;
}

int pass_revisit(pass *self, const char *directory, const char *name) {
    pthread_mutex_lock(&self->lock);
    int r = strings_adopt(&self->revisits, path_join(directory, name));
    pthread_mutex_unlock(&self->lock);
    return r;
}

const char *pass_top_of(const pass *self, const char *path) {
    return paths_holding(&self->tops, path);
}

static int identities_load(pass *self, failure *why) {
    const policy *rules = self->request.policy;
    journal_head head = journal_state(self->request.memory->journal);
    self->ids = (boundary_ids){rules->owner.uid, STRANGER, STRANGER, rules->umask,
                               head.begun ? head.ids.umask : rules->umask};
    self->agent = (account){.uid = STRANGER, .gid = STRANGER};
    int r = account_by_name(rules->agent, &self->agent);
    if (r == 0)
        r = group_by_name(rules->group, &self->ids.group);
    self->ids.agent = self->agent.uid;
    if (r == -ENOENT && self->request.mode == PASS_OBSERVE)
        return 0;
    if (r == -ENOENT)
        return failure_set(why, -ESRCH, "the agent or its group does not exist");
    if (r < 0)
        return failure_set(why, r, "cannot look up the agent: %s", strerror(-r));
    if (self->agent.uid == 0 || self->agent.uid == rules->owner.uid)
        return failure_set(why, -ESRCH, "the agent is root or the owner");
    return 0;
}

static uint64_t salt_make(const pass *self) {
    marks *table = self->request.memory->verdicts;
    const char *digest = self->request.policy->digest;
    const uint64_t parts[] = {
        marks_key(table, digest, strlen(digest)),
        marks_key(table, &self->ids, sizeof self->ids),
        marks_key(table, self->agent.groups ? (void *)self->agent.groups : "",
                  self->agent.group_count * sizeof(gid_t)),
        self->agent.gid,
    };
    return marks_key(table, parts, sizeof parts);
}

int pass_open(pass *self, failure *why) {
    pthread_mutex_init(&self->lock, NULL);
    for (size_t i = 0; i < COUNT_OF(self->scouts); i++)
        self->scouts[i].pass = self;
    self->started = inode_clock();
    int r = identities_load(self, why);
    if (r < 0)
        return r;
    if (self->request.mode == PASS_FIX) // it holds in memory even if the disk is full
        (void)journal_heed_clock(self->request.memory->journal);
    self->salt = salt_make(self);
    if ((r = (self->seen = marks_new()) ? ways_survey(self) : -ENOMEM) < 0)
        return failure_set(why, r, "cannot look at the way to the roots: %s", strerror(-r));
    if ((r = inquiry_begin(&self->inquiry, &self->agent)) < 0)
        return failure_set(why, r, "cannot take the agent's credentials: %s", strerror(-r));
    return 0;
}

void pass_close(pass *self) {
    inquiry_end(&self->inquiry);
    for (scout *each = self->scouts; each < self->scouts + COUNT_OF(self->scouts); each++) {
        probes_finish(each);
        rows_tally(self->request.out, ROW_OK, each->ok);
        rows_tally_private(self->request.out, each->private_count);
    }
    for (size_t i = 0; i < self->way_count; i++)
        free(self->ways[i].path);
    free(self->ways);
    strings_clear(&self->tops);
    strings_clear(&self->revisits);
    holdings_clear(self);
    marks_free(self->seen);
    account_clear(&self->agent);
}

static int scopes_journal(const pass *self, failure *why) {
    journal *book = self->request.memory->journal;
    if (!journal_state(book).applied)
        marks_clear(self->request.memory->verdicts); // so that what is there already gets noted
    int r = journal_begin(book, &self->ids, self->request.steps & (STEP_BIT(STEP_LOOSE_REFS) - 1));
    if (r == -EEXIST)
        return failure_set(
            why, -EINVAL,
            "the boundary stands for another agent or group; run `isolation revert` first");
    for (size_t i = 0; r == 0 && i < self->way_count; i++)
        r = self->ways[i].fenced ? journal_scope_add(book, SCOPE_WAY, self->ways[i].path) : 0;
    for (size_t i = 0; r == 0 && i < self->tops.count; i++)
        r = journal_scope_add(book, SCOPE_TREE, self->tops.items[i]);
    return r < 0 ? failure_set(why, r, "cannot write the journal, so nothing was changed: %s",
                               strerror(-r))
                 : 0;
}

static void lead_add(pass *self, pointer_kind kind, const char *directory, const char *name) {
    auto_free char *path = path_join(directory, name);
    if (!path || pointers_add(self, &(lead){.kind = kind, .path = path}) < 0) {
        rows_add_error(self->request.out, STEP_DENY_CONTROL, directory, "follow it", -ENOMEM);
        self->unsafe = true;
    }
}

static void leads_add(pass *self, pointer_kind kind, const strings *paths) {
    strings_foreach(path, paths) {
        lead_add(self, kind, path, "");
    }
}

static void declared_secrets_close(pass *self) {
    const policy *rules = self->request.policy;
    leads_add(self, POINTER_HOME_SECRET, &rules->home_secrets);
    leads_add(self, POINTER_VAULT, &rules->vault);
    if (rules->integration_key)
        lead_add(self, POINTER_VAULT, rules->integration_key, "");
    pointers_follow(self);
}

static void declared_control_protect(pass *self) {
    const policy *rules = self->request.policy;
    leads_add(self, POINTER_CONTROL, &rules->home_control);
    lead_add(self, POINTER_CONTROL, CLAUDE_MANAGED_DIRECTORY, "");
    const char *notify = json_string_value(
        json_array_get(json_object_get(json_object_get(rules->merged, "guard"), "notify"), 0));
    if (notify && (notify[0] == '/' || text_after(notify, "~/")))
        lead_add(self, POINTER_CONTROL, notify[0] == '/' ? "/" : rules->owner.home,
                 strchr(notify, '/') + 1);
    lead_add(self, POINTER_GIT_CONFIG, "/etc/gitconfig", "");
    lead_add(self, POINTER_GIT_CONFIG, rules->owner.home, ".gitconfig");
    lead_add(self, POINTER_GIT_CONFIG, rules->owner.home, ".config/git/config");
    pointers_follow(self);
}

// False if the agent may have had a say in where one of them leads.
static bool paths_guard(pass *self, const strings *paths) {
    bool sound = true;
    strings_foreach(path, paths) {
        auto_trail trail_end end = {.fd = -1};
        int r = trail_follow(self, path, NULL, &end);
        if (r < 0 && r != -ENOENT && r != TRAIL_INTRUDED)
            rows_add_error(self->request.out, STEP_DENY_CONTROL, path, "follow it", r);
        sound &= r == 0 || r == -ENOENT;
    }
    return sound;
}

static void trees_walk(pass *self) {
    strings_foreach(top, &self->tops) {
        tree_walk_top(self, top);
    }
    paths_visit_leftovers(self);
}

static void pass_take_steps(pass *self) {
    const pass_request *request = &self->request;
    ways_watch(self);
    if (!pass_takes(self, STEP_DENY_SECRETS)) {
        trees_walk(self);
        return;
    }
    bool sound =
        paths_guard(self, &request->policy->declared_roots) && paths_guard(self, &self->tops);
    if (!sound && request->mode == PASS_FIX)
        return;
    if (request->mode == PASS_PROBE)
        probes_add_controls(self);
    declared_secrets_close(self);
    if (pass_takes(self, STEP_APPLY_ACL)) {
        ways_fence(self);
        if (request->mode != PASS_PROBE)
            revert_undeclared(self);
    }
    trees_walk(self);
    if (pass_takes(self, STEP_DENY_CONTROL))
        declared_control_protect(self);
    if (pass_takes(self, STEP_APPLY_ACL))
        ways_open(self);
    if (request->holdings)
        holdings_search(self);
}

static void pass_conclude(pass *self) {
    pass_memory *memory = self->request.memory;
    if (*self->request.stop || !pass_takes(self, STEP_DENY_SECRETS))
        return;
    marks_age(memory->claims);
    marks_age(memory->verdicts);
    readings_age(memory);
    worker_pool_trim(&memory->workers, 1);
    // Should this fail, the next apply only looks for the former umask once more.
    if (self->request.mode == PASS_FIX && pass_takes(self, STEP_APPLY_ACL) &&
        rows_count(self->request.out, ROW_ERROR) == 0)
        (void)journal_set_umask(memory->journal, self->ids.umask);
}

int pass_run(const pass_request *request, failure *why) {
    pthread_mutex_lock(&request->memory->whole_lock);
    pass self = {.request = *request, .whole = true};
    int r = pass_open(&self, why);
    if (r == 0 && request->mode == PASS_FIX)
        r = scopes_journal(&self, why);
    if (r == 0) {
        pass_take_steps(&self);
        pass_conclude(&self);
    }
    if (r == -ESRCH) {
        rows_addf(request->out, STEP_PROVISION, ROW_ERROR, request->policy->agent,
                  "give the agent an account of its own, with isolation apply",
                  "%s, so the trees were not looked at", why->text);
        r = 0;
    }
    pass_close(&self);
    pthread_mutex_unlock(&request->memory->whole_lock);
    return r;
}

int pass_run_paths(const pass_request *request, strings *paths, failure *why) {
    pass self = {.request = *request};
    int r = pass_open(&self, why);
    if (r == 0 && (r = paths_visit(&self, paths)) < 0)
        failure_describe(why, "out of memory");
    if (r == 0)
        paths_visit_leftovers(&self);
    pointers_follow(&self);
    pass_close(&self);
    return r;
}
