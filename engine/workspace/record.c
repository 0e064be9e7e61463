// lanes.json: {"version": 1, "lanes": [...]}, replaced whole at each change.

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/workspace/lane.h"

#define RECORD_NAME "lanes.json"

enum {
    RECORD_VERSION = 1,
    RECORD_SIZE_MAX = 64 << 20
};

static const struct {
    const char *key;
    size_t offset;
    bool required;
} texts[] = {
    {"name", offsetof(lane, name), true},        {"repository", offsetof(lane, repository), true},
    {"git_dir", offsetof(lane, git_dir), true},  {"path", offsetof(lane, path), true},
    {"follows", offsetof(lane, follows), false}, {"git", offsetof(lane, git), false},
    {"jj", offsetof(lane, jj), false},
};

static pthread_mutex_t change_lock = PTHREAD_MUTEX_INITIALIZER;

static json_t *lane_encode(const lane *self) {
    json_auto_t *entry =
        json_pack("{ss ss ss sb sb sb sO*}", "kind", self->kind->name, "base", self->base.hex,
                  "accepted", self->accepted.hex, "uses_jj", self->uses_jj, "adopted",
                  self->adopted, "ready", self->ready, "facts", self->facts);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *(char *const *)((const char *)self + texts[i].offset);
        if (text && json_object_set_new(entry, texts[i].key, text_json(text)) < 0)
            return NULL;
    }
    return json_incref(entry);
}

static const lane_kind *kind_named(const char *name) {
    const lane_kind *kinds[] = {&borrowed_lane_kind, &shared_lane_kind};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_equal(kinds[i]->name, name))
            return kinds[i];
    }
    return NULL;
}

static int lane_decode(json_t *entry, lane *out) {
    const char *kind, *base, *accepted;
    int uses_jj, adopted, ready;
    if (json_unpack(entry, "{ss ss ss sb sb sb}", "kind", &kind, "base", &base, "accepted",
                    &accepted, "uses_jj", &uses_jj, "adopted", &adopted, "ready", &ready) < 0)
        return -EBADMSG;
    *out = (lane){.kind = kind_named(kind),
                  .uses_jj = uses_jj,
                  .adopted = adopted,
                  .ready = ready,
                  .facts = json_incref(json_object_get(entry, "facts"))};
    if (!out->kind || (base[0] && !object_id_parse(base, &out->base)) ||
        (accepted[0] && !object_id_parse(accepted, &out->accepted)))
        return -EBADMSG;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = json_string_value(json_object_get(entry, texts[i].key));
        if (!text && texts[i].required)
            return -EBADMSG;
        if (text && !(*(char **)((char *)out + texts[i].offset) = text_unescape(text)))
            return -ENOMEM;
    }
    return 0;
}

static int entries_read(const char *path, json_t **out) {
    auto_buffer buffer text = {0};
    int r = file_read(path, RECORD_SIZE_MAX, &text);
    if (r == -ENOENT)
        return (*out = json_array()) ? 0 : -ENOMEM;
    if (r < 0)
        return r;
    json_auto_t *record = json_from_text(text.data, text.size, 0, NULL);
    if (!record)
        return last_error();
    json_int_t version = json_integer_value(json_object_get(record, "version"));
    if (version > RECORD_VERSION)
        return -EPROTO;
    json_t *entries = json_object_get(record, "lanes");
    if (version != RECORD_VERSION || !json_is_array(entries))
        return -EBADMSG;
    *out = json_incref(entries);
    return 0;
}

static int record_explain(const char *state, const char *action, int error, failure *why) {
    return failure_set(why, error, "cannot %s %s/" RECORD_NAME ": %s", action, state,
                       error == -EBADMSG  ? "it is damaged"
                       : error == -EPROTO ? "a later version of Isolation wrote it"
                                          : strerror(-error));
}

int lane_record_list(const char *state, lane_list *out, failure *why) {
    auto_free char *path = path_join(state, RECORD_NAME);
    json_auto_t *entries = NULL;
    lane_list all = {0};
    int r = path ? entries_read(path, &entries) : -ENOMEM;
    while (r == 0 && all.count < json_array_size(entries)) {
        if ((r = array_reserve(&all.items, &all.capacity, all.count + 1, sizeof(lane))) < 0)
            break;
        all.items[all.count] = (lane){0};
        r = lane_decode(json_array_get(entries, all.count), &all.items[all.count]);
        all.count++;
    }
    if (r < 0) {
        lane_list_clear(&all);
        return record_explain(state, "read", r, why);
    }
    *out = all;
    return 0;
}

// 1 if that changed them.
static int entries_change(json_t *entries, json_t *entry, bool keep) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *old = json_array_get(entries, i);
        if (!json_equal(json_object_get(old, "path"), json_object_get(entry, "path")))
            continue;
        if (keep && json_equal(old, entry))
            return 0;
        return (keep ? json_array_set(entries, i, entry) : json_array_remove(entries, i)) < 0
                   ? -ENOMEM
                   : 1;
    }
    if (!keep)
        return 0;
    if (json_array_size(entries) >= LANES_MAX)
        return -E2BIG;
    return json_array_append(entries, entry) < 0 ? -ENOMEM : 1;
}

static int record_rewrite(const char *state, const lane *self, bool keep) {
    auto_free char *path = path_join(state, RECORD_NAME);
    json_auto_t *entries = NULL, *entry = lane_encode(self);
    int r = path && entry ? entries_read(path, &entries) : -ENOMEM;
    if (r < 0 || (r = entries_change(entries, entry, keep)) <= 0)
        return r;
    json_auto_t *record = json_pack("{si sO}", "version", RECORD_VERSION, "lanes", entries);
    auto_free char *text = json_to_text(record, JSON_INDENT(1));
    return text ? file_replace(path, text, strlen(text), 0600) : -ENOMEM;
}

static int record_change(const char *state, const lane *self, bool keep, failure *why) {
    pthread_mutex_lock(&change_lock);
    int r = record_rewrite(state, self, keep);
    pthread_mutex_unlock(&change_lock);
    if (r == -E2BIG)
        return failure_set(why, LANE_REFUSED, "%d lanes are open, which is the limit; close some",
                           LANES_MAX);
    return r < 0 ? record_explain(state, "write", r, why) : 0;
}

int lane_record_put(const char *state, const lane *self, failure *why) {
    return record_change(state, self, true, why);
}

int lane_record_remove(const char *state, const lane *self, failure *why) {
    return record_change(state, self, false, why);
}
