// What a jj store says of itself. workspace_store/index holds Workspaces {1: Workspace {1: name,
// 2: path}}, with paths relative to the store.

#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/protobuf.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"

enum {
    INDEX_MAX = 16 << 20
};

static int path_resolve(const char *base, bytes path, char **out) {
    auto_free char *joined = path.size > 0 && path.data[0] == '/'
                                 ? strndup(path.data, path.size)
                                 : text_format("%s/%.*s", base, (int)path.size, path.data);
    return !joined ? -ENOMEM : (*out = realpath(joined, NULL)) ? 0 : last_error();
}

// The file `name` in `directory` holds a path that starts there.
static int pointer_resolve(const char *directory, const char *name, char **out) {
    auto_buffer buffer text = {0};
    int r = chore_file_read(directory, name, PATH_MAX, &text);
    if (r == -EISDIR)
        return path_resolve(directory, (bytes){name, strlen(name)}, out);
    return r < 0 ? r : path_resolve(directory, (bytes){text.data, text.size}, out);
}

static int workspace_answer(const char *store, bytes workspace, strings *answer) {
    bytes name, path;
    auto_free char *real = NULL;
    int r = protobuf_get(workspace, 1, &name);
    if (r < 0 || (r = protobuf_get(workspace, 2, &path)) < 0)
        return r;
    if ((r = path_resolve(store, path, &real)) < 0)
        return r == -ENOENT || r == -ENOTDIR || r == -EACCES || r == -ELOOP ? 0 : r;
    r = strings_adopt(answer, strndup(name.data, name.size));
    return r < 0 ? r : strings_add(answer, real);
}

static int workspaces_answer(const char *store, strings *answer) {
    auto_buffer buffer index = {0};
    int r = chore_file_read(store, "workspace_store/index", INDEX_MAX, &index);
    bytes rest = {index.data, index.size}, workspace;
    if (r == -ENOENT)
        return 0;
    while (r == 0 && (r = protobuf_next(&rest, 1, &workspace)) > 0)
        r = workspace_answer(store, workspace, answer);
    return r;
}

int chore_list_workspaces(const strings *words, strings *answer, failure *why) {
    if (words->count != 1)
        return -EINVAL;
    auto_free char *parent = path_parent(words->items[0]), *store = NULL, *git_dir = NULL;
    int r = parent ? pointer_resolve(parent, path_name(words->items[0]), &store) : -ENOMEM;
    if (r < 0)
        return r;
    auto_free char *backend = path_join(store, "store");
    if ((r = backend ? pointer_resolve(backend, "git_target", &git_dir) : -ENOMEM) < 0)
        return failure_set(why, r, "%s names no git-dir: %s", store, strerror(-r));
    if (strings_add(answer, store) < 0 || strings_add(answer, git_dir) < 0)
        return -ENOMEM;
    return workspaces_answer(store, answer);
}
