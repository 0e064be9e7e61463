// Finding the agent's operations that reach past its own workspaces. Whose an operation is, the
// owner of its file tells; the name inside is whatever the agent likes.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"
#include "engine/shared/store.h"
#include "engine/workspace/programs.h"

enum {
    ID_DIGITS = 128,
    BATCH_MAX = 2000
};

typedef struct {
    strings ids;
    mark_key *keys;
    size_t capacity;
} docket;

static int operation_list(const sweep *self, const char *name, const inode *info) {
    docket *due = self->context;
    marks *verdicts = self->visit->all->memory->verdicts;
    if (info->uid != self->store->held.ids.agent || !name_is_hex(name, ID_DIGITS))
        return 0;
    const uint64_t stamp[] = {marks_key(verdicts, name, ID_DIGITS), info->device, info->number,
                              (uint64_t)info->changed};
    mark_key key = marks_key(verdicts, stamp, sizeof stamp);
    if (!self->visit->forget && marks_renew(verdicts, key).value) {
        rows_tally(self->visit->out, ROW_OK, 1);
        return 0;
    }
    if (array_reserve(&due->keys, &due->capacity, due->ids.count + 1, sizeof key) < 0)
        return -ENOMEM;
    // A change within the same tick would leave the ctime as it is.
    due->keys[due->ids.count] = info->changed < inode_clock() ? key : 0;
    return strings_add(&due->ids, name);
}

static int verdict_report(const visit *self, const store *subject, const char *id,
                          const char *verdict) {
    auto_free char *path = text_format("%s/op_store/operations/%s", subject->path, id);
    auto_free char *fix = text_format("look with jj op show %.12s, undo with jj op revert %.12s, "
                                      "then close the workspace or chown the file to yourself",
                                      id, id);
    if (!path || !fix)
        return -ENOMEM;
    rows_addf(self->out, STEP_AGENT_WORKSPACE, ROW_INTRUSION, path, fix,
              "an operation of the agent's %s", verdict);
    return 0;
}

static int words_begin(const store *subject, strings *words) {
    json_t *names = json_object_get(subject->record, "workspaces");
    int r = strings_add(words, subject->path);
    for (size_t i = 0; r == 0 && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        r = name ? strings_adopt(words, text_unescape(name)) : -EBADMSG;
    }
    return r < 0 ? r : strings_add(words, "");
}

static int batch_judge(const visit *self, const store *subject, const docket *due, size_t first) {
    size_t count = due->ids.count - first < BATCH_MAX ? due->ids.count - first : BATCH_MAX;
    auto_strings strings words = {0}, verdicts = {0};
    int r = words_begin(subject, &words);
    for (size_t i = 0; r == 0 && i < count; i++)
        r = strings_add(&words, due->ids.items[first + i]);
    if (r < 0 || (r = chore_run(chore_judge_operations, &self->job->agent, strings_words(&words),
                                &verdicts, self->job->why)) < 0)
        return r;
    r = verdicts.count == count ? 0 : -EPROTO;
    for (size_t i = 0; r == 0 && i < count; i++) {
        if (verdicts.items[i][0]) {
            r = verdict_report(self, subject, due->ids.items[first + i], verdicts.items[i]);
            continue;
        }
        rows_tally(self->out, ROW_OK, 1);
        if (due->keys[first + i]) // without memory it is only judged again
            (void)marks_set(self->all->memory->verdicts, due->keys[first + i], (mark){1, true});
    }
    return r;
}

void operations_judge(const visit *self, const store *subject) {
    docket due = {0};
    (void)places_sweep(self, subject, PLACE_OPERATIONS, PLACE_OPERATIONS + 1, operation_list, &due);
    int r = 0;
    for (size_t first = 0; r == 0 && first < due.ids.count; first += BATCH_MAX)
        r = batch_judge(self, subject, &due, first);
    if (r < 0)
        (void)visit_fail(self, subject->path, "op_store/operations", "check what the agent did", r);
    strings_clear(&due.ids);
    free(due.keys);
}
