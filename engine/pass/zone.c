#include "engine/pass/zone.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static const char *name_is_listed(const policy *rules, const char *directory, size_t root_size,
                                  const char *name) {
    const char *pattern = globs_match(&rules->secret_names, directory, root_size, name);
    return pattern && !globs_match(&rules->secret_exceptions, directory, root_size, name) ? pattern
                                                                                          : NULL;
}

// What editors and patch leave beside a file holds the same as the file.
static bool name_undecorate(const char *name, char plain[NAME_BYTES_MAX + 1]) {
    static const struct {
        const char *prefix, *suffix;
    } decorations[] = {{"", "~"},    {"#", "#"},   {".", ".swp"}, {".", ".swo"},
                       {"", ".bak"}, {"", ".old"}, {"", ".orig"}, {"", ".save"}};
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(decorations); i++) {
        size_t before = strlen(decorations[i].prefix), after = strlen(decorations[i].suffix);
        if (size > before + after && size <= NAME_BYTES_MAX &&
            text_after(name, decorations[i].prefix) &&
            text_equal(name + size - after, decorations[i].suffix)) {
            *stpncpy(plain, name + before, size - before - after) = '\0';
            return true;
        }
    }
    return false;
}

const char *zone_name_is_secret(const policy *rules, const char *directory, size_t root_size,
                                const char *name) {
    char plain[NAME_BYTES_MAX + 1];
    name_room room;
    name = name_fold(name, &room);
    const char *pattern = name_is_listed(rules, directory, root_size, name);
    return !pattern && name_undecorate(name, plain)
               ? name_is_listed(rules, directory, root_size, plain)
               : pattern;
}

unsigned zone_flags_of(const pass *self, const zone *outer, const char *directory, const char *name,
                       bool is_directory) {
    const policy *rules = self->request.policy;
    unsigned flags = outer->flags & ~(unsigned)(ZONE_GIT_TOP | ZONE_SECRET | ZONE_ALLOWED);
    if (flags & ZONE_OPAQUE)
        return flags;
    name_room room;
    name = name_fold(name, &room);
    if (is_directory && outer->flags & ZONE_GIT_TOP &&
        TEXT_IS_ONE_OF(name, "objects", "refs", "logs", "reftable", "lfs"))
        return flags | ZONE_OPAQUE;
    if (is_directory && text_equal(name, ".git"))
        return flags | ZONE_CONTROL | ZONE_STORE | ZONE_GIT_TOP;
    if (is_directory && text_equal(name, ".jj"))
        return flags | ZONE_CONTROL | ZONE_STORE;
    if (!(flags & ZONE_CONTROL) &&
        globs_match(&rules->control_names, directory, outer->root_size, name))
        flags |= ZONE_CONTROL;
    if (globs_match(&rules->secret_allow, directory, outer->root_size, name))
        flags |= ZONE_ALLOWED;
    else if (!(flags & ZONE_POINTED) &&
             zone_name_is_secret(rules, directory, outer->root_size, name))
        flags |= ZONE_SECRET;
    return flags;
}

static int entry_exists(int fd, const char *name) {
    inode info;
    int r = inode_stat(fd, name, &info);
    return r == 0 ? 1 : r == -ENOENT ? 0 : r;
}

// As in git's is_git_directory(), but without reading HEAD.
int zone_detect_git(int fd) {
    int r = entry_exists(fd, "HEAD");
    if (r <= 0)
        return r;
    if ((r = entry_exists(fd, "commondir")) != 0)
        return r;
    r = entry_exists(fd, "objects");
    return r <= 0 ? r : entry_exists(fd, "refs");
}

bool zone_is_environment(int fd) {
    return entry_exists(fd, "pyvenv.cfg") == 1;
}

pointer_kind zone_pointer_kind(const zone *outer, const char *directory, const char *name) {
    name_room room;
    name = name_fold(name, &room);
    if (text_equal(name, ".git"))
        return POINTER_GIT_FILE;
    if (!(outer->flags & ZONE_STORE))
        return POINTER_CONTROL;
    if (outer->flags & ZONE_GIT_TOP && TEXT_IS_ONE_OF(name, "config", "config.worktree"))
        return POINTER_GIT_CONFIG;
    if (outer->flags & ZONE_OPAQUE)
        return text_equal(name, "alternates") && name_is(path_name(directory), "info")
                   ? POINTER_ALTERNATES
                   : POINTER_CONTROL;
    bool names_store = TEXT_IS_ONE_OF(name, "commondir", "git_target") ||
                       (text_equal(name, "repo") && name_is(path_name(directory), ".jj"));
    return names_store ? POINTER_STORE_FILE : POINTER_CONTROL;
}

// Any repository that the owner clones can hold a link to anywhere. So what is not the owner's
// changes only if the agent could write it, and a public directory such as /tmp never does.
duty zone_pointed_duty(const pass *self, const zone *where, const target *found, bool lazy) {
    bool public = S_ISDIR(found->info.mode) && found->info.mode & S_ISVTX;
    bool owners = found->info.uid == self->ids.owner;
    return (duty){
        .step = STEP_DENY_CONTROL,
        .goal = GOAL_UNWRITABLE,
        .lazy = lazy || !owners || !(found->info.mode & (S_IRWXG | S_IRWXO)),
        .lenient = true,
        .manual = public && !owners ? "create what is missing there, or point elsewhere" : NULL,
        .origin = where->origin,
        .scope = where->scope,
        .scope_kind = SCOPE_TARGET,
    };
}
