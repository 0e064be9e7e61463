// A survey's files and directories. A path that was asked for is followed wherever it leads; below
// it, no link is.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/survey_state.h"

typedef struct {
    survey *survey;
    const char *given; // the top, as it was asked for
    const char *top;   // and canonical, as the walk knows it
} tree;

static char *entry_name(const tree *self, const char *directory, const char *name) {
    const char *below = path_below(directory, self->top);
    const char *given = text_equal(self->given, ".") ? "" : self->given;
    bool slash = given[0] && given[strlen(given) - 1] != '/';
    if (!name[0] && !below[0])
        return strdup(self->given);
    char *joined = malloc(strlen(given) + strlen(below) + strlen(name) + sizeof "//");
    if (joined) {
        char *at = stpcpy(stpcpy(stpcpy(joined, given), slash ? "/" : ""), below);
        stpcpy(stpcpy(at, below[0] && name[0] ? "/" : ""), name);
    }
    return joined;
}

static void entry_fail(const tree *self, const char *directory, const char *name, int error) {
    auto_free char *shown = entry_name(self, directory, name);
    survey_fail(self->survey, &(survey_item){.name = shown ? shown : self->given},
                shown ? error : -ENOMEM);
}

// The listing's word is not enough: the name may have been given to a pipe or device since.
static int file_visit(survey *self, const survey_item *item, int directory,
                      const walk_entry *entry) {
    if (!S_ISREG(entry->type)) {
        survey_skip(self, item, S_ISLNK(entry->type) ? SKIP_SYMLINK : SKIP_SPECIAL);
        return 0;
    }
    auto_close int fd = regular_file_open(directory, entry->name);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fd < 0 ? fd : last_error();
    if (S_ISREG(status.st_mode))
        (void)survey_read(self, item, &(source){.fd = fd, .size = (uint64_t)status.st_size});
    else
        survey_skip(self, item, SKIP_SPECIAL);
    return 0;
}

static void files_visit(void *context, size_t thread, walk_directory *directory,
                        const walk_entry *entries, size_t count) {
    const tree *self = context;
    for (const walk_entry *entry = entries; entry < entries + count; entry++) {
        auto_free char *name = entry_name(self, directory->path, entry->name);
        survey_item item = {.name = name,
                            .allowed = survey_allows(self->survey, directory->path, entry->name),
                            .thread = thread};
        int r = name ? file_visit(self->survey, &item, directory->fd, entry) : -ENOMEM;
        if (r < 0 && r != -ENOENT)
            entry_fail(self, directory->path, entry->name, r);
    }
}

static void directory_enter(void *context, size_t thread, walk_directory *directory) {
    (void)thread;
    const tree *self = context;
    int r = 0;
    if (directory->parent &&
        survey_excludes(self->survey, directory->parent->path, directory->name)) {
        auto_free char *name = entry_name(self, directory->path, "");
        if (name)
            survey_skip(self->survey, &(survey_item){.name = name}, SKIP_EXCLUDED);
        r = name ? 0 : -ENOMEM;
    } else {
        r = walk_list(directory);
    }
    if (r < 0)
        entry_fail(self, directory->path, "", r);
}

static void directory_fail(void *context, walk_directory *parent, const char *name, int error) {
    entry_fail(context, parent->path, name, error);
}

static int path_visit(survey *self, survey_item *item) {
    struct stat status;
    if (stat(item->name, &status) < 0)
        return last_error();
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        rows_addf(self->rows, STEP_SCAN, ROW_ERROR, item->name,
                  "send its bytes to the standard input of `isolation scan -`",
                  "cannot scan it: it is a pipe, socket or device");
        return 0;
    }
    auto_free char *top = realpath(item->name, NULL);
    auto_free char *directory = top ? path_parent(top) : NULL;
    if (!directory)
        return last_error();
    auto_close int fd = regular_file_open(AT_FDCWD, top);
    if (fd < 0)
        return fd;
    if (S_ISDIR(status.st_mode)) {
        static const walk_visitor visitor = {
            .enter = directory_enter, .files = files_visit, .fail = directory_fail};
        static const atomic_bool never;
        return walk_run(&visitor, &(tree){self, item->name, top}, fd, top, &never);
    }
    item->allowed = survey_allows(self, directory, path_name(top));
    (void)survey_read(self, item, &(source){.fd = fd});
    return 0;
}

void survey_path(survey *self, const char *path) {
    survey_item item = {.name = path, .asked = true};
    int r = path_visit(self, &item);
    if (r < 0)
        survey_fail(self, &item, r);
}
