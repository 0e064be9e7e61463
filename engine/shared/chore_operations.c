// What an operation of the agent's did to the owner's part of the view. An operation is a message
// {1: view, 2: parents}. It changed a name if no parent has the same target for it, so merging the
// owner's concurrent work is no change. A bookmark is the agent's own if it is new, or if the
// operation that last set it was the agent's.

#include <fcntl.h>
#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/fs.h"
#include "engine/shared/chore.h"
#include "engine/shared/view.h"

enum {
    ID_SIZE = 64,
    FILE_MAX = 64 << 20,
    PARENTS_MAX = 64,
    HISTORY_MAX = 10000,
    NAME_SHOWN = 200,
};

typedef struct {
    char hex[ID_SIZE * 2 + 1];
} jj_id;

typedef struct {
    jj_id id, parents[PARENTS_MAX];
    size_t parent_count;
    view seen;
} operation;

static void operation_clear(operation *self) {
    view_clear(&self->seen);
}

#define auto_operation __attribute__((cleanup(operation_clear)))

static int id_parse(bytes raw, jj_id *out) {
    if (raw.size != ID_SIZE)
        return -EBADMSG;
    sodium_bin2hex(out->hex, sizeof out->hex, (const unsigned char *)raw.data, raw.size);
    return 0;
}

// The root operation has no file, and an empty view.
static int operation_load(operation *self, jj_id id) {
    operation_clear(self);
    self->id = id;
    self->parent_count = 0;
    if (!id.hex[strspn(id.hex, "0")])
        return 0;
    auto_buffer buffer text = {0};
    int r = chore_file_read("operations", id.hex, FILE_MAX, &text);
    bytes rest = {text.data, text.size}, raw;
    if (r < 0 || (r = protobuf_get(rest, 1, &raw)) < 0 || (r = id_parse(raw, &id)) < 0)
        return r;
    while (r == 0 && (r = protobuf_next(&rest, 2, &raw)) > 0)
        r = self->parent_count < PARENTS_MAX ? id_parse(raw, &self->parents[self->parent_count++])
                                             : -EBADMSG;
    if (r < 0 || (r = chore_file_read("views", id.hex, FILE_MAX, &self->seen.text)) < 0)
        return r;
    return view_parse(&self->seen);
}

// Moves to a parent that has the same target. 1, or 0 if there is none.
static int operation_recede(operation *self, const view_entry *entry) {
    auto_operation operation parent = {0};
    for (size_t i = 0; i < self->parent_count; i++) {
        int r = operation_load(&parent, self->parents[i]);
        if (r < 0)
            return r;
        if (bytes_equal(view_target(&parent.seen, entry), entry->target)) {
            operation_clear(self);
            *self = parent;
            parent.seen = (view){0};
            return 1;
        }
    }
    return 0;
}

// 1 if the agent gave the bookmark the target that it has in `from`, or it has none there.
static int bookmark_is_agents(const operation *from, view_entry entry) {
    entry.target = view_target(&from->seen, &entry);
    if (entry.target.size == 0)
        return 1;
    auto_operation operation at = *from;
    at.seen = (view){0};
    int r = 1;
    for (size_t steps = 0; r > 0 && steps < HISTORY_MAX; steps++)
        r = operation_recede(&at, &entry);
    if (r != 0)
        return r == -ENOMEM ? r : 0;
    auto_free char *path = path_join("operations", at.id.hex);
    inode info;
    r = path ? inode_stat(AT_FDCWD, path, &info) : -ENOMEM;
    return r < 0 ? r : info.uid == getuid();
}

typedef struct {
    const strings *workspaces; // the agent's
    operation judged, parents[PARENTS_MAX];
} trial;

// 1 if the operation changed it, and it was not the agent's to change.
static int entry_judge(const trial *self, const view_entry *entry) {
    size_t count = self->judged.parent_count;
    bytes target = view_target(&self->judged.seen, entry);
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(view_target(&self->parents[i].seen, entry), target))
            return 0;
    }
    strings_foreach(name, self->workspaces) {
        if (entry->part == VIEW_WORKSPACE && bytes_equal(entry->name, (bytes){name, strlen(name)}))
            return 0;
    }
    int r = entry->part == VIEW_BOOKMARK && count > 0;
    for (size_t i = 0; r > 0 && i < count; i++)
        r = bookmark_is_agents(&self->parents[i], *entry);
    return r < 0 ? r : !r;
}

// Goes through the names of one view. 1 once it has answered.
static int names_judge(const trial *self, const view *names, strings *answer) {
    for (size_t i = 0; i < names->count; i++) {
        const view_entry *entry = &names->entries[i];
        int r = entry_judge(self, entry);
        if (r == 0)
            continue;
        const char *what = entry->part == VIEW_WORKSPACE  ? "the working-copy commit of workspace"
                           : entry->part == VIEW_BOOKMARK ? "bookmark"
                                                          : "tag";
        int size = entry->name.size < NAME_SHOWN ? (int)entry->name.size : NAME_SHOWN;
        if (r > 0)
            r = strings_adopt(answer, text_format("changed %s %.*s", what, size, entry->name.data));
        return r < 0 ? r : 1;
    }
    return 0;
}

static int operation_judge(trial *self, const char *hex, strings *answer) {
    jj_id id;
    (void)snprintf(id.hex, sizeof id.hex, "%s", hex);
    int r = operation_load(&self->judged, id);
    size_t count = self->judged.parent_count;
    for (size_t i = 0; r == 0 && i < count; i++)
        r = operation_load(&self->parents[i], self->judged.parents[i]);
    if (r == 0)
        r = names_judge(self, &self->judged.seen, answer);
    for (size_t i = 0; r == 0 && i < count; i++)
        r = names_judge(self, &self->parents[i].seen, answer);
    if (r == -EBADMSG || r == -ENOENT || r == -EACCES || r == -EFBIG || r == -EISDIR)
        return strings_adopt(answer, text_format("cannot be checked (%s)", strerror(-r)));
    return r < 0 ? r : r > 0 ? 0 : strings_add(answer, "");
}

int chore_judge_operations(const strings *words, strings *answer, failure *why) {
    (void)why;
    if (words->count == 0 || chdir(words->items[0]) < 0 || chdir("op_store") < 0)
        return words->count == 0 ? -EINVAL : last_error();
    auto_strings strings workspaces = {0};
    auto_free trial *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->workspaces = &workspaces;
    int r = 0;
    size_t at = 1;
    for (; r == 0 && at < words->count && words->items[at][0]; at++)
        r = strings_add(&workspaces, words->items[at]);
    while (r == 0 && ++at < words->count)
        r = operation_judge(self, words->items[at], answer);
    operation_clear(&self->judged);
    for (size_t i = 0; i < PARENTS_MAX; i++)
        operation_clear(&self->parents[i]);
    return r;
}
