#include "engine/declaration/draft.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/declaration/load.h"
#include "engine/declaration/paths.h"
#include "engine/platform/login.h"

enum {
    USUAL_UMASK = 022,
    SHELL_TIMEOUT_MS = 5000
};

// Only the parts that hold programs: caches and credentials often lie right beside them.
static const struct toolchain {
    const char *share;
    const char *programs; // below it, for the agent's PATH; a pattern's newest match is taken
    const char *variable; // that tells its programs where it is
} toolchains[] = {
    {"~/.asdf", "shims", "ASDF_DATA_DIR"},
    {"~/.bun/bin", "", NULL},
    {"~/.cargo/bin", "", NULL},
    {"~/.deno/bin", "", NULL},
    {"~/.local/bin", "", NULL},
    {"~/.local/share/claude", NULL, NULL},
    {"~/.local/share/fnm", "aliases/default/bin", NULL},
    {"~/.local/share/mise", NULL, NULL},
    {"~/.local/share/pipx/venvs", NULL, NULL},
    {"~/.local/share/uv/python", NULL, NULL},
    {"~/.local/share/uv/tools", NULL, NULL},
    {"~/.nvm", "versions/node/*/bin", NULL},
    {"~/.pyenv", "shims", NULL},
    {"~/.rbenv", "shims", NULL},
    {"~/.rustup", NULL, "RUSTUP_HOME"},
    {"~/.sdkman/candidates", NULL, NULL},
    {"~/.volta", NULL, NULL},
    {"~/go/bin", "", NULL},
};

// The start-up files are the owner's, so their shell runs as them, and may print anything first.
static int umask_ask_shell(const account *owner, mode_t *out) {
    const char *argv[] = {owner->shell[0] ? owner->shell : "sh", "-l", "-c", "echo; umask", NULL};
    command ask = {.argv = argv, .as = owner, .timeout_ms = SHELL_TIMEOUT_MS};
    auto_result command_result result = {0};
    int r = command_run(&ask, &result);
    if (r == -ENOMEM)
        return r;
    *out = USUAL_UMASK;
    for (char *rest = result.output.data, *line; r == 0 && (line = strsep(&rest, "\n"));) {
        size_t digits = strspn(line, "01234567");
        if (digits > 0 && digits <= 4 && !line[digits])
            *out = (mode_t)strtol(line, NULL, 8);
    }
    return 0;
}

// Our own umask is no guide, since sudo has changed it.
static int umask_add(json_t *document, const account *owner) {
    mode_t mask = 0;
    int r = login_caller_umask(owner->uid, &mask);
    if (r == -ENOENT)
        r = umask_ask_shell(owner, &mask);
    if (r < 0)
        return r;
    json_t *text = json_sprintf("%03o", (unsigned)mask & 077U);
    return json_object_set_new(document, "umask", text) < 0 ? -ENOMEM : 0;
}

static json_t *list_add(json_t *document, const char *key) {
    return json_object_set_new(document, key, json_array()) < 0 ? NULL
                                                                : json_object_get(document, key);
}

static int root_add(json_t *roots, const char *typed, const char *home) {
    const char *in_home = path_below(typed, "~");
    auto_free char *expanded = in_home ? path_join(home, in_home) : strdup(typed);
    auto_free char *absolute = expanded ? path_absolute(expanded) : NULL;
    if (!absolute)
        return last_error();
    auto_free char *root = strstr(absolute, "/..") ? path_canonical(absolute) : strdup(absolute);
    if (!root)
        return last_error();
    in_home = path_below(root, home);
    auto_free char *written = in_home ? path_join("~", in_home) : strdup(root);
    return written && json_array_append_new(roots, text_json(written)) == 0 ? 0 : -ENOMEM;
}

static int request_add(json_t *document, const draft_request *request, const account *owner) {
    if (json_object_set_new(document, "owner", text_json(request->owner)) < 0 ||
        (request->agent && json_object_set_new(document, "agent", text_json(request->agent)) < 0))
        return -ENOMEM;
    json_t *readers = list_add(document, "readers"), *roots = list_add(document, "roots");
    if (!readers || !roots)
        return -ENOMEM;
    strings_foreach(reader, &request->readers) {
        if (json_array_append_new(readers, text_json(reader)) < 0)
            return -ENOMEM;
    }
    int r = 0;
    for (size_t i = 0; r == 0 && i < request->roots.count; i++)
        r = root_add(roots, request->roots.items[i], owner->home);
    return r;
}

// Renders the document into `text`, and holds it to all that the service will.
static int document_try(const char *path, const json_t *document, buffer *text, failure *why) {
    auto_free char *dumped = json_to_text(document, JSON_INDENT(2));
    buffer_clear(text);
    if (!dumped || buffer_printf(text, "%s\n", dumped) < 0)
        return -ENOMEM;
    auto_policy policy *declared = NULL;
    int r = policy_parse(path, text->data, text->size, &declared, why);
    return r < 0 ? r : policy_check_roots(declared, why);
}

// A toolchain that would contradict the rest, as one that holds a root does, is left out.
static int programs_add(json_t *paths, const char *pattern, const char *home) {
    glob_t found;
    int r = glob(pattern, 0, NULL, &found);
    const char *newest = NULL;
    time_t latest = 0;
    for (size_t i = 0; r == 0 && i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) == 0 && status.st_mtime >= latest) {
            newest = path_below(found.gl_pathv[i], home);
            latest = status.st_mtime;
        }
    }
    auto_free char *entry = newest ? path_join("~", newest) : NULL;
    bool whole = r != GLOB_NOSPACE &&
                 (!newest || (entry && json_array_append_new(paths, text_json(entry)) == 0));
    globfree(&found);
    return whole ? 0 : -ENOMEM;
}

// So that `isolation run` finds what the owner's shell finds.
static int toolchain_enable(json_t *run, const struct toolchain *tool, const char *directory,
                            const char *home) {
    if (tool->variable && json_object_set_new(json_object_get(run, "set"), tool->variable,
                                              json_string(tool->share)) < 0)
        return -ENOMEM;
    if (!tool->programs)
        return 0;
    auto_free char *pattern = path_join(directory, tool->programs);
    return pattern ? programs_add(json_object_get(run, "path"), pattern, home) : -ENOMEM;
}

static int shares_add(const char *path, json_t *document, const char *home) {
    json_t *share = list_add(document, "share");
    json_auto_t *run = json_pack("{s[] s{}}", "path", "set");
    int r = share && json_object_set(document, "run", run) == 0 ? 0 : -ENOMEM;
    for (size_t i = 0; r == 0 && i < COUNT_OF(toolchains); i++) {
        auto_free char *directory = path_expand(toolchains[i].share, home, "/");
        if (!directory)
            return -ENOMEM;
        if (access(directory, F_OK) < 0)
            continue;
        if (json_array_append_new(share, json_string(toolchains[i].share)) < 0)
            return -ENOMEM;
        auto_buffer buffer text = {0};
        r = document_try(path, document, &text, &(failure){0});
        if (r == -EINVAL)
            r = json_array_remove(share, json_array_size(share) - 1);
        else if (r == 0)
            r = toolchain_enable(run, &toolchains[i], directory, home);
    }
    return r;
}

static int draft_compose(const char *path, const draft_request *request, buffer *text,
                         failure *why) {
    auto_account account owner = {0};
    json_auto_t *document = json_pack("{s:i}", "version", 1);
    int r = document ? actor_find("owner", request->owner, &owner, why) : -ENOMEM;
    // The first try refuses root as the owner before the owner's shell is started.
    if (r < 0 || (r = request_add(document, request, &owner)) < 0 ||
        (r = document_try(path, document, text, why)) < 0 ||
        (r = umask_add(document, &owner)) < 0 || (r = shares_add(path, document, owner.home)) < 0)
        return r;
    return document_try(path, document, text, why);
}

static int vacancy_check(const char *path, failure *why) {
    struct stat status;
    if (lstat(path, &status) == 0)
        return failure_set(why, -EEXIST, "%s exists already; edit it, or remove it first", path);
    failure place = {0};
    int r = policy_check_place(path, &place);
    if (r == -ENOENT)
        return 0;
    *why = place;
    return r < 0 ? r : -EEXIST;
}

static int draft_store(const draft_request *request, failure *why) {
    auto_free char *path = path_absolute(request->path);
    auto_free char *directory = path ? path_parent(path) : NULL;
    if (!directory)
        return last_error();
    auto_buffer buffer text = {0};
    int r = vacancy_check(path, why);
    // Asked twice, since under /tmp somebody else may have made the directory meanwhile.
    if (r < 0 || (r = draft_compose(path, request, &text, why)) < 0 ||
        (r = directory_ensure(directory, 0755)) < 0 || (r = vacancy_check(path, why)) < 0)
        return r;
    return file_replace(path, text.data, text.size, 0644);
}

int draft_write(const draft_request *request, failure *why) {
    why->text[0] = '\0';
    int r = draft_store(request, why);
    if (r < 0 && !why->text[0])
        failure_describe(why, "cannot write %s: %s", request->path, strerror(-r));
    return r;
}
