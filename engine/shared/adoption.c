// Adopting a jj workspace that somebody else opened for the agent.
//
// The agent can make a directory that points to any store, so a pointer alone opens nothing. The
// store's own list of workspaces, which only the owner writes, must name a directory that the agent
// owns. The walk comes before this step and would take that directory, and what the agent has
// written in the store, for intrusions. So a plan or an apply looks ahead as it walks.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/shared/chore.h"
#include "engine/shared/store.h"

enum {
    INDEX_OF_DEFAULT_SIZE = 19, // of a list that holds only "default"
    ANSWER_STORE = 0,
    ANSWER_GIT_DIR = 1,
    ANSWER_WORKSPACES = 2,
};

static int path_stat(const char *directory, const char *name, inode *info) {
    auto_free char *path = path_join(directory, name);
    return path ? inode_stat(AT_FDCWD, path, info) : -ENOMEM;
}

// Below a directory such as /tmp the agent could have made it where a forgotten one used to be.
static bool workspace_is_agents(const char *path, uid_t agent) {
    inode info;
    auto_free char *above = strdup(path);
    if (!above || path_stat(path, "", &info) < 0 || info.uid != agent ||
        path_stat(path, ".jj/repo", &info) < 0 || !S_ISREG(info.mode))
        return false;
    for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
        *slash = '\0';
        if (path_stat(above, "", &info) < 0 || info.mode & S_IWOTH)
            return false;
    }
    return true;
}

static int workspaces_list(const policy *rules, const char *pointer, strings *out, failure *why) {
    int r = chore_run(chore_list_workspaces, &rules->owner, WORDS(pointer), out, why);
    return r == 0 && (out->count < ANSWER_WORKSPACES || out->count % 2) ? -EPROTO : r;
}

static bool store_is_owners(const policy *rules, const char *path) {
    inode info;
    return paths_holding(&rules->roots, path) && path_stat(path, "", &info) == 0 &&
           info.uid == rules->owner.uid;
}

// The .jj/repo to ask, or NULL if the directory has nothing to do with a further workspace.
static char *pointer_near(const char *path, uid_t owner) {
    inode info;
    if (TEXT_IS_ONE_OF(path_name(path), ".git", ".jj"))
        return path_stat(path, "../.jj/repo/workspace_store/index", &info) == 0 &&
                       info.size > INDEX_OF_DEFAULT_SIZE
                   ? path_join(path, "../.jj/repo")
                   : NULL;
    return path_stat(path, "", &info) == 0 && info.uid != owner &&
                   path_stat(path, ".jj/repo", &info) == 0 && S_ISREG(info.mode)
               ? path_join(path, ".jj/repo")
               : NULL;
}

static bool path_is_lane(const lane_list *lanes, const char *path) {
    for (size_t i = 0; i < lanes->count; i++) {
        if (text_equal(lanes->items[i].path, path))
            return true;
    }
    return false;
}

// After any failure here the walk reports what it finds, as it would without us.
void adoption_foresee(shared_stores *all, const char *path) {
    auto_policy policy *rules = engine_policy(all->host);
    auto_free char *pointer = pointer_near(path, rules->owner.uid);
    auto_account account agent = {0};
    auto_strings strings listed = {0};
    auto_lanes lane_list lanes = {0};
    if (!pointer || account_by_name(rules->agent, &agent) < 0 ||
        lane_record_list(all->memory->where->state, &lanes, &(failure){0}) < 0 ||
        workspaces_list(rules, pointer, &listed, &(failure){0}) < 0 ||
        !store_is_owners(rules, listed.items[ANSWER_STORE]) ||
        !store_is_owners(rules, listed.items[ANSWER_GIT_DIR]))
        return;
    for (size_t i = ANSWER_WORKSPACES; i < listed.count; i += 2) {
        if (!path_is_lane(&lanes, listed.items[i + 1]) &&
            workspace_is_agents(listed.items[i + 1], agent.uid))
            (void)exemptions_foresee(&all->exempt, listed.items[ANSWER_GIT_DIR],
                                     listed.items[ANSWER_STORE], listed.items[i + 1]);
    }
}

static bool name_is_taken(const lane_list *lanes, const lane *wanted) {
    for (const lane *each = lanes->items; each && each < lanes->items + lanes->count; each++) {
        if (text_equal(each->git_dir, wanted->git_dir) && text_equal(each->name, wanted->name))
            return true;
    }
    return false;
}

static int lane_adopt(visit *self, const strings *listed, size_t at) {
    const char *state = self->all->memory->where->state, *workspace = listed->items[at];
    auto_free char *dot_jj = path_parent(listed->items[ANSWER_STORE]);
    auto_lanes lane_list lanes = {0};
    auto_lane lane made = {.kind = &shared_lane_kind,
                           .name = strdup(workspace),
                           .repository = dot_jj ? path_parent(dot_jj) : NULL,
                           .git_dir = strdup(listed->items[ANSWER_GIT_DIR]),
                           .path = strdup(listed->items[at + 1]),
                           .follows = strdup("@-"),
                           .uses_jj = true,
                           .adopted = true,
                           .ready = true};
    if (!made.name || !made.repository || !made.git_dir || !made.path || !made.follows ||
        lane_facts_set(&made, listed->items[ANSWER_STORE], workspace) < 0)
        return -ENOMEM;
    int r = lane_record_list(state, &lanes, self->job->why);
    for (unsigned n = 1; r == 0 && (!lane_name_valid(made.name) || name_is_taken(&lanes, &made));
         n++) {
        free(made.name);
        r = (made.name = text_format("adopted-%u", n)) ? 0 : -ENOMEM;
    }
    if (r < 0 || (r = config_require(self, made.git_dir)) < 0)
        return r;
    return lane_record_put(state, &made, self->job->why);
}

static void outcome_report(const visit *self, const char *path, int error, const char *fault,
                           const char *sound) {
    if (error < 0)
        visit_explain(self, path, error);
    else
        visit_judge(self, STEP_AGENT_WORKSPACE, path, "", fault, sound);
}

static void store_adopt(visit *self, const lane_list *lanes, const char *path) {
    auto_strings strings listed = {0};
    int r = workspaces_list(self->job->rules, path, &listed, self->job->why);
    if (r < 0)
        outcome_report(self, path, r, NULL, NULL);
    for (size_t i = ANSWER_WORKSPACES; r == 0 && i < listed.count; i += 2) {
        const char *workspace = listed.items[i + 1];
        if (!path_is_lane(lanes, workspace) && workspace_is_agents(workspace, self->job->agent.uid))
            outcome_report(self, workspace, self->fix ? lane_adopt(self, &listed, i) : 0,
                           "a jj workspace of the agent's, whose store is yet to be shared",
                           "adopted as a shared workspace");
    }
}

// Whoever opened it may also forget or delete it.
static void lane_review(visit *self, const lane *adopted) {
    auto_free char *path = lane_store_path(adopted);
    auto_strings strings listed = {0};
    int r = path ? workspaces_list(self->job->rules, path, &listed, self->job->why) : -ENOMEM;
    if (r == -ENOENT) // the store's own row says so
        return;
    if (r == 0 && strings_contain(&listed, adopted->path) &&
        workspace_is_agents(adopted->path, self->job->agent.uid))
        return;
    if (r == 0 && self->fix)
        r = lane_record_remove(self->all->memory->where->state, adopted, self->job->why);
    outcome_report(self, adopted->path, r, "it is no longer a workspace of the agent's",
                   "no longer a workspace of the agent's, so it was forgotten");
}

void adoption_take(visit *self, const lane_list *lanes, bool foreseen) {
    for (size_t i = 0; i < lanes->count; i++) {
        if (lanes->items[i].adopted && lanes->items[i].ready)
            lane_review(self, &lanes->items[i]);
    }
    auto_strings strings stores = {0};
    int r = foreseen ? exemptions_foreseen_stores(&self->all->exempt, &stores) : 0;
    if (r < 0)
        (void)visit_fail(self, self->job->agent.home, "", "look for its workspaces", r);
    strings_foreach(path, &stores) {
        store_adopt(self, lanes, path);
    }
}
