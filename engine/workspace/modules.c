// Submodules. The lane's facts list them as {"modules": [{"path", "git_dir", "base"}]}, with paths
// that come from the owner's commits and never from the agent.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/repository.h"

enum {
    MODULES_MAX = 1000
};

static int module_make(const lane *outer, const char *path, lane *out) {
    *out = (lane){.kind = outer->kind,
                  .name = strdup(outer->name),
                  .repository = path_join(outer->repository, path),
                  .path = path_join(outer->path, path),
                  .git = outer->git ? strdup(outer->git) : NULL};
    return out->name && out->repository && out->path && (out->git || !outer->git) ? 0 : -ENOMEM;
}

static int list_adopt(lane_list *list, lane *module) {
    if (array_reserve(&list->items, &list->capacity, list->count + 1, sizeof(lane)) < 0)
        return -ENOMEM;
    list->items[list->count++] = *module;
    *module = (lane){0};
    return 0;
}

int modules_list(const lane *self, lane_list *out) {
    json_t *entries = json_object_get(self->facts, "modules");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *escaped, *git_dir, *base;
        if (json_unpack(json_array_get(entries, i), "{ss ss ss}", "path", &escaped, "git_dir",
                        &git_dir, "base", &base) < 0)
            return -EBADMSG;
        auto_free char *path = text_unescape(escaped);
        auto_lane lane module = {0};
        if (!path || module_make(self, path, &module) < 0 ||
            !(module.git_dir = text_unescape(git_dir)))
            return -ENOMEM;
        int r = object_id_parse(base, &module.base) ? list_adopt(out, &module) : -EBADMSG;
        if (r < 0)
            return r;
    }
    return 0;
}

const lane *modules_find(const lane_list *modules, const char *path) {
    for (size_t i = 0; i < modules->count; i++) {
        if (text_equal(modules->items[i].path, path))
            return &modules->items[i];
    }
    return NULL;
}

static int module_record(lane_job *job, lane *self, const lane *module) {
    if (!self->facts && !(self->facts = json_pack("{s[]}", "modules")))
        return -ENOMEM;
    json_t *entries = json_object_get(self->facts, "modules");
    json_auto_t *entry =
        json_pack("{so so ss}", "path", text_json(path_below(module->path, self->path)), "git_dir",
                  text_json(module->git_dir), "base", module->base.hex);
    size_t at = 0, count = json_array_size(entries);
    while (at < count && !json_equal(json_object_get(json_array_get(entries, at), "path"),
                                     json_object_get(entry, "path")))
        at++;
    if (at >= MODULES_MAX)
        return failure_set(job->why, LANE_REFUSED, "%s has more than %d submodules",
                           self->repository, MODULES_MAX);
    if ((at < count ? json_array_set(entries, at, entry) : json_array_append(entries, entry)) < 0)
        return -ENOMEM;
    return lane_record_put(job->memory->where->state, self, job->why);
}

// Checks out what the lane's own commit names, which may be work of the agent's.
static int module_follow(lane_job *job, const lane *outer, const lane *module) {
    auto_free char *entry = text_format("HEAD:%s", path_below(module->path, outer->path));
    object_id wanted, head;
    int r =
        entry
            ? lane_run_id(job, outer,
                          &(lane_call){.as = AS_AGENT,
                                       .words = WORDS("git", "rev-parse", "-q", "--verify", entry),
                                       .may_fail = true},
                          &wanted)
            : -ENOMEM;
    if (r != 0 || (r = lane_run_id(job, module, AGENT_GIT("rev-parse", "HEAD"), &head)) < 0)
        return r < 0 ? r : 0;
    return text_equal(head.hex, wanted.hex)
               ? 0
               : lane_run(job, module, AGENT_GIT("checkout", "-q", "--detach", wanted.hex), NULL);
}

// 1 if the owner has the submodule checked out, with this commit.
static int module_available(lane_job *job, lane *module, const object_id *commit) {
    int r = entry_exists(module->repository, ".git");
    if (r <= 0)
        return r;
    if ((r = repository_identify(job, module)) < 0 || (r = repository_await(job, module)) < 0)
        return r;
    module->uses_jj = false;
    r = repository_resolve(job, module, commit->hex, &module->base);
    return r < 0 ? r : r == 0;
}

static int module_renew(lane_job *job, lane *self, const lane *outer, lane *module) {
    auto_lanes lane_list known = {0};
    int r = modules_list(self, &known);
    const lane *former = modules_find(&known, module->path);
    if (r < 0 || !former) // a repository that the agent put there
        return r;
    if ((r = loan_make(job, former, &module->base)) < 0 ||
        (r = module_record(job, self, module)) < 0)
        return r;
    return module_follow(job, outer, module);
}

static int module_lend(lane_job *job, lane *self, const lane *outer, const char *path,
                       const object_id *commit, lane_list *lent) {
    auto_lane lane module = {0};
    int r = module_make(outer, path, &module);
    if (r < 0 || (r = entry_exists(outer->path, path)) <= 0 ||
        (r = module_available(job, &module, commit)) < 0)
        return r;
    if (r == 0)
        return lane_note(
            job,
            "%s lacks the submodule's commit, so the lane does too; run 'git submodule "
            "update --init', then 'isolation workspace sync'.",
            module.repository);
    if ((r = entry_exists(module.path, ".git")) > 0)
        r = module_renew(job, self, outer, &module);
    else if (r == 0 && (r = module_record(job, self, &module)) == 0)
        r = tree_create(job, &module, NULL);
    return r < 0 ? r : list_adopt(lent, &module);
}

static int tree_modules_lend(lane_job *job, lane *self, const lane *outer, lane_list *lent) {
    auto_buffer buffer entries = {0};
    int r = entry_exists(outer->path, ".gitmodules");
    if (r > 0)
        r = lane_run(job, outer,
                     OWNER_GIT("ls-tree", "-r", "-d", "-z", "--full-tree", outer->base.hex),
                     &entries);
    pieces_foreach(entry, &entries, '\0') {
        const char *link = text_after(entry, "160000 commit ");
        object_id commit;
        if (r == 0 && link && object_id_parse(link, &commit))
            r = module_lend(job, self, outer, link + strlen(commit.hex) + 1, &commit, lent);
    }
    return r;
}

int modules_lend(lane_job *job, lane *self) {
    auto_lanes lane_list lent = {0};
    int r = tree_modules_lend(job, self, self, &lent);
    for (size_t i = 0; r == 0 && i < lent.count; i++) {
        const lane outer = lent.items[i]; // the list moves as it grows
        r = tree_modules_lend(job, self, &outer, &lent);
    }
    return r;
}
