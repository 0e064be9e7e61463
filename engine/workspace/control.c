#include "engine/workspace/control.h"

#include <limits.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/programs.h"

enum {
    LINKS_MAX = 1000
};

bool path_is_control(const globs *names, const char *repository, const strings *pointed,
                     const char *path) {
    // A link in place of a directory above a target replaces it too.
    strings_foreach(target, pointed) {
        if (path_below(path, target) || path_below(target, path))
            return true;
    }
    char whole[PATH_MAX * 2];
    size_t root_size = strlen(repository);
    if (root_size + strlen(path) + 2 > sizeof whole)
        return true;
    stpcpy(stpcpy(stpcpy(whole, repository), "/"), path);
    for (char *slash; (slash = strrchr(whole + root_size, '/'));) {
        *slash = '\0';
        if (TEXT_IS_ONE_OF(slash + 1, ".gitattributes", ".lfsconfig", ".githooks") ||
            globs_match(names, whole, root_size, slash + 1))
            return true;
    }
    return false;
}

int pointed_add(strings *pointed, const char *repository, const char *directory,
                const char *target) {
    auto_free char *joined = target[0] == '/' ? strdup(target) : path_join(directory, target);
    auto_free char *plain = joined ? calloc(1, strlen(joined) + 2) : NULL;
    if (!plain)
        return -ENOMEM;
    char *end = plain;
    for (char *rest = joined, *name; (name = strsep(&rest, "/"));) {
        if (text_equal(name, "..")) {
            while (end > plain && *--end != '/')
                continue;
            *end = '\0';
        } else if (!TEXT_IS_ONE_OF(name, "", ".")) {
            end = stpcpy(stpcpy(end, "/"), name);
        }
    }
    const char *below = path_below(plain, repository);
    return below && below[0] ? strings_add(pointed, below) : 0;
}

static int settings_follow(lane_job *job, const lane *tree, strings *out) {
    auto_buffer buffer settings = {0};
    const lane_call call = {.as = AS_OWNER,
                            .words = WORDS("git", "config", "-z", "--type=path", "--get-regexp",
                                           "^(core\\.hookspath|include(if\\..*)?\\.path)$"),
                            .own_config = true};
    int r = lane_run(job, tree, &call, &settings);
    pieces_foreach(setting, &settings, '\0') {
        const char *value = strchr(setting, '\n');
        if (r == 0 && value)
            r = pointed_add(out, tree->repository,
                            text_after(setting, "core.") ? tree->repository : tree->git_dir,
                            value + 1);
    }
    return r;
}

static int link_follow(const review *seen, const review_part *part, const object_id *blob,
                       const char *path, strings *out) {
    auto_buffer buffer target = {0};
    auto_free char *whole = path_join(part->tree->repository, path);
    auto_free char *directory = whole ? path_parent(whole) : NULL;
    int r = directory ? review_run(seen, part, *OWNER_GIT("cat-file", "blob", blob->hex), &target)
                      : -ENOMEM;
    return r < 0 ? r : pointed_add(out, part->tree->repository, directory, target.data);
}

// Follows the links that are control files by now, each once. Gives how many that were.
static int links_follow(const review *seen, const review_part *part, strings *links, strings *out) {
    int followed = 0;
    strings_foreach(link, links) {
        object_id blob;
        const char *path = strchr(link, '\t');
        if (!path || !object_id_parse(link, &blob) ||
            !path_is_control(&seen->job->rules->control_names, part->tree->repository, out,
                             path + 1))
            continue;
        int r = followed++ < LINKS_MAX ? link_follow(seen, part, &blob, path + 1, out) : 0;
        if (r < 0)
            return r;
        link[0] = '\0';
    }
    return followed;
}

int pointed_list(const review *seen, const review_part *part, strings *out) {
    auto_buffer buffer entries = {0};
    auto_strings strings links = {0};
    int r = settings_follow(seen->job, part->tree, out);
    if (r == 0)
        r = review_run(seen, part, *OWNER_GIT("ls-tree", "-r", "-z", "--full-tree", part->tip.hex),
                       &entries);
    pieces_foreach(entry, &entries, '\0') {
        const char *link = text_after(entry, "120000 blob ");
        if (r == 0 && link)
            r = strings_add(&links, link);
    }
    for (int total = 0; r >= 0 && (r = links_follow(seen, part, &links, out)) > 0;) {
        if ((total += r) > LINKS_MAX)
            return failure_set(seen->job->why, LANE_REFUSED,
                               "%s has more than %d links among its control files",
                               part->tree->path, LINKS_MAX);
    }
    return r;
}
