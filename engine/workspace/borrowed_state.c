// What a borrowed lane holds, asked of the agent's git with all that it configured turned off.
// The agent can lie here, but only about its own work: the owner's git checks what is taken.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/programs.h"

#define JJ_BLANK "(empty() & description(exact:\"\"))"

static int agent_ask(lane_job *job, const lane *self, const char *const *words, buffer *out) {
    return lane_run(job, self, &(lane_call){.as = AS_AGENT, .words = words, .brief = true}, out);
}

int tree_is_midway(const lane *self) {
    int r = entry_exists(self->path, ".git/rebase-merge");
    return r != 0 ? r : entry_exists(self->path, ".git/rebase-apply");
}

int tree_status(lane_job *job, const lane *self, lane_state *out) {
    // In a submodule git would start again, under a configuration that was not disarmed.
    lane_call call = {.as = AS_AGENT,
                      .words = WORDS("git", "status", "--porcelain=v2", "--branch",
                                     "--no-ahead-behind", "--no-renames",
                                     "--untracked-files=normal", "--ignore-submodules=dirty"),
                      .brief = true};
    auto_strings strings env = {0};
    auto_buffer buffer status = {0};
    int r = lane_disarm(job, self, &call, &env);
    if (r < 0 || (r = strings_add(&env, "GIT_OPTIONAL_LOCKS=0")) < 0)
        return r;
    call.env = strings_words(&env);
    if ((r = lane_run(job, self, &call, &status)) < 0 || (r = tree_is_midway(self)) < 0)
        return r;
    out->unsaved |= r;
    pieces_foreach(line, &status, '\n') {
        const char *id = text_after(line, "# branch.oid ");
        if (id)
            (void)object_id_parse(id, &out->tip); // a branch without commits has none
        out->unsaved |= line[0] != '#';
        out->conflicted |= line[0] == 'u'; // jj puts its conflicts in the index too
    }
    return 0;
}

static int ids_ask(lane_job *job, const lane *self, const char *const *words, strings *out) {
    auto_buffer buffer listed = {0};
    int r = agent_ask(job, self, words, &listed);
    pieces_foreach(line, &listed, '\n') {
        object_id id;
        if (r == 0 && object_id_parse(line, &id))
            r = strings_add(out, id.hex);
    }
    return r;
}

// Every branch, tag, stash and worktree's HEAD, and for jj every visible head.
static int heads_list(lane_job *job, const lane *self, strings *out) {
    int r = ids_ask(job, self,
                    WORDS("git", "rev-list", "--no-walk", "--exclude=refs/jj/*",
                          "--exclude=refs/remotes/*", "--all"),
                    out);
    if (r < 0 || !self->uses_jj)
        return r;
    static const char heads[] = "--revisions=((visible_heads() ~ " JJ_BLANK
                                ") | (visible_heads() & " JJ_BLANK ")-) ~ root()";
    return ids_ask(job, self,
                   WORDS("jj", "log", "--ignore-working-copy", "--no-graph", heads,
                         "--template=commit_id ++ \"\\n\""),
                   out);
}

// Claude Code, for one, makes worktrees of its own.
static int worktrees_survey(lane_job *job, const lane *self, lane_state *out) {
    auto_buffer buffer listed = {0};
    int r = entry_exists(self->path, ".git/worktrees");
    if (r > 0)
        r = agent_ask(job, self, WORDS("git", "worktree", "list", "--porcelain", "-z"), &listed);
    pieces_foreach(line, &listed, '\0') {
        const char *path = text_after(line, "worktree "), *below;
        if (r < 0 || !path || text_equal(path, self->path) || !(below = path_below(path, "/")) ||
            (r = entry_exists("/", below)) <= 0)
            continue;
        lane other = *self;
        other.path = line + (path - line);
        lane_state seen = {0};
        r = tree_status(job, &other, &seen);
        out->stranded |= seen.unsaved;
    }
    return r;
}

// A repository that the agent added as a submodule has nowhere to go in the owner's.
static int strangers_survey(lane_job *job, const lane *self, const lane_list *modules,
                            lane_state *out) {
    auto_buffer buffer entries = {0};
    int r = agent_ask(job, self, WORDS("git", "ls-files", "-z", "--stage"), &entries);
    pieces_foreach(entry, &entries, '\0') {
        const char *tab = text_after(entry, "160000 ") ? strchr(entry, '\t') : NULL;
        if (r < 0 || !tab)
            continue;
        auto_free char *path = path_join(self->path, tab + 1);
        r = !path ? -ENOMEM : modules_find(modules, path) ? 0 : entry_exists(path, ".git");
        out->stranded |= r > 0;
    }
    return r < 0 ? r : 0;
}

static int tree_survey(lane_job *job, const lane *self, const lane_list *modules, strings *heads,
                       lane_state *out) {
    int r = heads_list(job, self, heads);
    if (r < 0 || (r = worktrees_survey(job, self, out)) < 0)
        return r;
    return strangers_survey(job, self, modules, out);
}

static int module_state(lane_job *job, const lane *module, const lane_list *modules, bool thorough,
                        lane_state *out) {
    auto_state lane_state seen = {0};
    int r = entry_exists(module->path, ".git");
    if (r <= 0 || (r = tree_status(job, module, &seen)) < 0)
        return r;
    out->unsaved |= seen.unsaved;
    if (!thorough || (r = tree_survey(job, module, modules, &seen.heads, out)) < 0 ||
        (r = lane_repository_check(job, module)) < 0 ||
        (r = lane_commits_kept(job, module, &seen.heads)) < 0)
        return r;
    out->stranded |= r == 0;
    return 0;
}

int borrowed_state(lane_job *job, const lane *self, bool thorough, lane_state *out) {
    auto_lanes lane_list modules = {0};
    int r = modules_list(self, &modules);
    if (r == 0)
        r = tree_status(job, self, out);
    if (r == 0 && thorough)
        r = tree_survey(job, self, &modules, &out->heads, out);
    for (size_t i = 0; r == 0 && i < modules.count; i++)
        r = module_state(job, &modules.items[i], &modules, thorough, out);
    return r;
}
