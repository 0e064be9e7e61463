#include "engine/workspace/review.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/control.h"
#include "engine/workspace/directory.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/repository.h"
#include "engine/workspace/tasks.h"

#define PACK_LIMIT "--max-input-size=4294967296"
#define COMMITS_LISTED "--max-count=1000"

static const object_id empty_sha1 = {"4b825dc642cb6eb9a060e54bf8d69288fbee4904"};
static const object_id empty_sha256 = {
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"};

static object_id empty_tree_like(const object_id *other) {
    return strlen(other->hex) == strlen(empty_sha1.hex) ? empty_sha1 : empty_sha256;
}

static int part_add(review *self, const lane *tree, const object_id *from, const object_id *tip) {
    const char *below = path_below(tree->path, self->subject->path);
    auto_free char *prefix = text_format("%s%s", below, below[0] ? "/" : "");
    if (!prefix ||
        array_reserve(&self->parts, &self->capacity, self->count + 1, sizeof *self->parts) < 0)
        return -ENOMEM;
    self->parts[self->count++] = (review_part){tree, pointer_take(&prefix), *from, *tip};
    return 0;
}

int review_begin(review *self, lane_job *job, lane *subject) {
    *self = (review){.job = job, .subject = subject, .files = json_array()};
    auto_state lane_state state = {0};
    int r = self->files ? subject->kind->state(job, subject, false, &state) : -ENOMEM;
    if (r < 0)
        return r;
    if (!state.tip.hex[0])
        return failure_set(job->why, LANE_REFUSED, "lane %s has no commit checked out",
                           subject->name);
    self->unsaved = state.unsaved;
    self->conflicted = state.conflicted;
    return part_add(self, subject, &subject->base, &state.tip);
}

void review_end(review *self) {
    if (self->quarantine) {
        // The next review deletes what this could not.
        failure kept = *self->job->why;
        (void)quarantine_delete(self->job, self->quarantine);
        *self->job->why = kept;
    }
    for (size_t i = 0; i < self->count; i++)
        free(self->parts[i].prefix);
    free(self->parts);
    free(self->quarantine);
    lane_list_clear(&self->modules);
    json_decref(self->files);
}

int review_environment(const review *self, const review_part *part, strings *env) {
    if (!self->quarantine)
        return 0;
    // Quoted as in C, since a colon would end the path.
    auto_buffer buffer store = {0};
    for (const char *at = part->tree->git_dir; *at; at++) {
        if (buffer_printf(&store, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at) < 0)
            return -ENOMEM;
    }
    if (strings_adopt(env, text_format("GIT_OBJECT_DIRECTORY=%s", self->quarantine)) < 0)
        return -ENOMEM;
    return strings_adopt(
        env, text_format("GIT_ALTERNATE_OBJECT_DIRECTORIES=\"%s/objects\"", store.data));
}

int review_run(const review *self, const review_part *part, lane_call call, buffer *output) {
    auto_strings strings env = {0};
    int r = review_environment(self, part, &env);
    call.env = strings_words(&env);
    return r < 0 ? r : lane_run(self->job, part->tree, &call, output);
}

static int part_fetch(const review *self, const review_part *part) {
    auto_free char *wanted = text_format("%s\n^%s\n", part->tip.hex, part->tree->base.hex);
    auto_strings strings env = {0};
    if (!wanted || review_environment(self, part, &env) < 0)
        return -ENOMEM;
    return lane_pipe(
        self->job, part->tree,
        &(lane_call){.as = AS_AGENT,
                     .words = WORDS("git", "pack-objects", "-q", "--revs", "--stdout", "--local",
                                    "--window=0", "--delta-base-offset"),
                     .input = wanted},
        &(lane_call){.as = AS_OWNER,
                     .words = WORDS("git", "index-pack", "--stdin", "--strict", PACK_LIMIT),
                     .env = strings_words(&env)},
        NULL);
}

// It must be a commit itself, and all that it reaches must be there.
static int part_verify(const review *self, const review_part *part) {
    auto_buffer buffer type = {0};
    int r = review_run(self, part, *OWNER_GIT("cat-file", "-t", part->tip.hex), &type);
    if (r == 0 && !text_equal(type.data, "commit\n"))
        return failure_set(self->job->why, LANE_REFUSED, "%s, in %s, is no commit", part->tip.hex,
                           part->tree->path);
    return r < 0 ? r
                 : review_run(self, part,
                              *OWNER_GIT("rev-list", "--objects", "--quiet", part->tip.hex, "--not",
                                         "--all"),
                              NULL);
}

// From where the work leaves the owner's branch, as a merge would see it.
static int top_base_find(const review *self, review_part *top) {
    const lane *subject = self->subject;
    object_id target = subject->base;
    const char *followed = subject->follows       ? subject->follows
                           : subject->base.hex[0] ? NULL
                           : subject->uses_jj     ? "@-"
                                                  : "HEAD";
    int r = followed ? repository_resolve(self->job, subject, followed, &target) : 0;
    if (r < 0)
        return r;
    top->from = target.hex[0] ? target : empty_tree_like(&top->tip);
    auto_buffer buffer bases = {0};
    if (!target.hex[0] || (r = review_run(self, top,
                                          (lane_call){.as = AS_OWNER,
                                                      .words = WORDS("git", "merge-base", "--all",
                                                                     target.hex, top->tip.hex),
                                                      .may_fail = true},
                                          &bases)) < 0)
        return r < 0 ? r : 0;
    if (r == 0 && bases.size == strlen(target.hex) + 1 && object_id_parse(bases.data, &top->from))
        return 0;
    // Against just one of several bases, a change could go unseen.
    return lane_note(self->job, "The work has no single merge base with your branch, so it is "
                                "compared with the branch itself.");
}

static int module_enqueue(review *self, const char *path, const object_id *from,
                          const object_id *tip) {
    auto_free char *whole = path_join(self->subject->path, path);
    if (!whole)
        return -ENOMEM;
    const lane *module = modules_find(&self->modules, whole);
    int r = module ? entry_exists(module->path, ".git") : 0;
    if (r == 0)
        return lane_note(self->job,
                         "%s is a submodule that the lane did not get from you, so its content is "
                         "neither shown nor taken.",
                         path);
    if (r < 0 || (r = lane_repository_check(self->job, module)) < 0)
        return r;
    return part_add(self, module, from, tip);
}

// `record` is ":<mode> <mode> <id> <id> <letter>".
static int change_add(review *self, const review_part *part, const strings *pointed,
                      const char *record, const char *name) {
    const size_t ids_at = strlen(":100644 100644 ");
    object_id old, new;
    if (strlen(record) < ids_at || !object_id_parse(record + ids_at, &old) ||
        strlen(record) != ids_at + 2 * strlen(old.hex) + 3 ||
        !object_id_parse(record + ids_at + strlen(old.hex) + 1, &new))
        return -EPROTO;
    auto_free char *path = text_format("%s%s", part->prefix, name);
    if (!path)
        return -ENOMEM;
    char letter = record[strlen(record) - 1];
    bool control =
        path_is_control(&self->job->rules->control_names, part->tree->repository, pointed, name);
    self->conflicted |= letter == 'A' && text_after(name, ".jjconflict-");
    if (json_array_append_new(self->files,
                              json_pack("{so ss sb}", "path", text_json(path), "change",
                                        letter == 'A'   ? "added"
                                        : letter == 'D' ? "deleted"
                                                        : "modified",
                                        "control", control)) < 0)
        return -ENOMEM;
    if (!text_after(record + strlen(":100644 "), "160000"))
        return 0;
    if (!text_after(record, ":160000"))
        old = empty_tree_like(&new);
    return module_enqueue(self, path, &old, &new);
}

static int changes_list(review *self, const review_part *part) {
    auto_buffer buffer raw = {0};
    auto_strings strings pointed = {0};
    int r = pointed_list(self, part, &pointed);
    if (r == 0)
        r = review_run(self, part,
                       *OWNER_GIT("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev",
                                  "--ignore-submodules=none", part->from.hex, part->tip.hex),
                       &raw);
    size_t at = 0;
    for (const char *record; r == 0 && (record = piece_next(&raw, &at, '\0'));) {
        const char *name = piece_next(&raw, &at, '\0');
        r = name ? change_add(self, part, &pointed, record, name) : -EPROTO;
    }
    return r;
}

static int part_examine(review *self, size_t index) {
    review_part *part = &self->parts[index];
    int r = self->quarantine ? part_fetch(self, part) : 0;
    if (r < 0 || (r = part_verify(self, part)) < 0 ||
        (index == 0 && (r = top_base_find(self, part)) < 0))
        return r;
    const review_part held = *part; // the array moves as submodules are added
    return changes_list(self, &held);
}

int review_examine(review *self) {
    const lane_kind *kind = self->subject->kind;
    int r = kind->settle ? kind->settle(self->job, self->subject) : 0;
    if (r == 0 && kind->has_own_objects && (r = modules_list(self->subject, &self->modules)) == 0)
        r = quarantine_make(self->job, &self->quarantine);
    for (size_t i = 0; r == 0 && i < self->count; i++)
        r = part_examine(self, i);
    return r;
}

static int commits_list(const review *self, json_t *out) {
    const review_part *top = self->parts;
    auto_buffer buffer lines = {0};
    int r = review_run(self, top,
                       *OWNER_GIT("rev-list", COMMITS_LISTED, "--no-commit-header",
                                  "--format=%H %s", top->tip.hex, "--not", top->from.hex),
                       &lines);
    pieces_foreach(line, &lines, '\n') {
        object_id id;
        const char *space = strchr(line, ' ');
        if (r == 0 && space && object_id_parse(line, &id) &&
            json_array_append_new(
                out, json_pack("{ss so}", "commit", id.hex, "subject", text_json(space + 1))) < 0)
            r = -ENOMEM;
    }
    return r;
}

int review_fields_add(const review *self, json_t *answer) {
    json_auto_t *commits = json_array(), *control = json_array();
    int r = commits && control ? commits_list(self, commits) : -ENOMEM;
    for (size_t i = 0; r == 0 && i < json_array_size(self->files); i++) {
        json_t *file = json_array_get(self->files, i);
        if (json_is_true(json_object_get(file, "control")) &&
            json_array_append(control, json_object_get(file, "path")) < 0)
            r = -ENOMEM;
    }
    if (r < 0)
        return r;
    json_auto_t *fields =
        json_pack("{ss ss sO sO sO}", "commit", self->parts->tip.hex, "base", self->parts->from.hex,
                  "commits", commits, "files", self->files, "control", control);
    return json_object_update(answer, fields) < 0 ? -ENOMEM : 0;
}
