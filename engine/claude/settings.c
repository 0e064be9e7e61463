#include "engine/claude/settings.h"

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"

enum {
    DEPTH_MAX = 4
};

typedef struct {
    char text[64];
    const char *names[DEPTH_MAX];
    size_t last;
} key_path;

static void key_split(const char *key, key_path *out) {
    *stpncpy(out->text, key, sizeof out->text - 1) = '\0';
    char *rest = out->text;
    for (out->last = 0;; out->last++) {
        out->names[out->last] = strsep(&rest, ".");
        if (!rest || out->last == DEPTH_MAX - 1)
            return;
    }
}

// The value at the first `count` names, or NULL.
static json_t *value_at(const json_t *document, const key_path *path, size_t count) {
    json_t *value = (json_t *)document;
    for (size_t i = 0; i < count; i++)
        value = json_object_get(value, path->names[i]);
    return value;
}

static bool list_has(const json_t *list, const json_t *item) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), item))
            return true;
    }
    return false;
}

static int setting_merge(json_t *parent, const char *key, const json_t *value) {
    key_path path;
    key_split(key, &path);
    for (size_t i = 0; i < path.last; i++) {
        if (!json_is_object(json_object_get(parent, path.names[i])) &&
            json_object_set_new(parent, path.names[i], json_object()) < 0)
            return -ENOMEM;
        parent = json_object_get(parent, path.names[i]);
    }
    json_t *list = json_object_get(parent, path.names[path.last]);
    if (!text_equal(key, SETTING_DENY) || !json_is_array(list))
        return json_object_set_new(parent, path.names[path.last], json_deep_copy(value)) ? -ENOMEM
                                                                                         : 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *item = json_array_get(value, i);
        if (!list_has(list, item) && json_array_append(list, item) < 0)
            return -ENOMEM;
    }
    return 0;
}

int settings_merge(json_t *document, json_t *ours) {
    const char *key;
    const json_t *value;
    json_object_foreach(ours, key, value) {
        if (setting_merge(document, key, value) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int value_restore(json_t *document, const json_t *before, const key_path *path,
                         size_t depth) {
    json_t *parent = value_at(document, path, depth), *former = value_at(before, path, depth + 1);
    if (former)
        return json_object_set_new(parent, path->names[depth], json_deep_copy(former)) ? -ENOMEM
                                                                                       : 0;
    (void)json_object_del(parent, path->names[depth]);
    return 0;
}

static int setting_unmerge(json_t *document, const char *key, const json_t *value,
                           const json_t *before) {
    key_path path;
    key_split(key, &path);
    json_t *now = value_at(document, &path, path.last + 1);
    const json_t *former = value_at(before, &path, path.last + 1);
    if (text_equal(key, SETTING_DENY) && json_is_array(now)) {
        for (size_t i = json_array_size(now); i-- > 0;) {
            const json_t *item = json_array_get(now, i);
            if (list_has(value, item) && !list_has(former, item))
                (void)json_array_remove(now, i);
        }
        if (json_array_size(now) > 0 || json_is_array(former))
            return 0;
    } else if (!json_equal(now, value)) {
        return 0;
    }
    int r = value_restore(document, before, &path, path.last);
    // And the objects that were made for it.
    for (size_t count = path.last; r == 0 && count > 0; count--) {
        if (json_object_size(value_at(document, &path, count)) > 0 ||
            json_is_object(value_at(before, &path, count)))
            break;
        r = value_restore(document, before, &path, count - 1);
    }
    return r;
}

int settings_unmerge(json_t *document, json_t *ours, const json_t *before) {
    const char *key;
    const json_t *value;
    json_object_foreach(ours, key, value) {
        if (setting_unmerge(document, key, value, before) < 0)
            return -ENOMEM;
    }
    return 0;
}

char *settings_text(const json_t *document) {
    auto_free char *text = json_to_text(document, JSON_INDENT(2));
    return text ? text_format("%s\n", text) : NULL;
}
