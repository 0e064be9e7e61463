// git lists the staged blobs and hands them over, one at a time. It gets our whole environment,
// since `git commit -a` tells a hook in GIT_INDEX_FILE which index will be committed.

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>

#include "cli/commands/scan.h"
#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"

extern char **environ; // NOLINT(readability-redundant-declaration): macOS has it in no header

static command git_command(const char *const *argv) {
    return (command){.argv = argv, .env = (const char *const *)environ, .directory = "."};
}

static int git_ask(const char *const *argv, command_result *result, failure *why) {
    command git = git_command(argv);
    int r = command_run(&git, result);
    if (r < 0)
        return failure_set(why, r, "--staged: cannot run git: %s", strerror(-r));
    const char *said = result->errors.data;
    if (result->status != 0)
        return failure_set(why, -EIO, "--staged: git says: %.*s", (int)strcspn(said, "\n"), said);
    return 0;
}

static int changes_list(const strings *pathspecs, command_result *result, failure *why) {
    static const char *const fixed[] = {
        "git",         "--no-replace-objects", "diff",          "--cached",        "--raw", "-z",
        "--no-abbrev", "--no-renames",         "--no-relative", "--diff-filter=d", "--"};
    auto_free const char **argv = calloc(COUNT_OF(fixed) + pathspecs->count + 1, sizeof *argv);
    if (!argv)
        return -ENOMEM;
    memcpy(argv, fixed, sizeof fixed);
    for (size_t i = 0; i < pathspecs->count; i++)
        argv[COUNT_OF(fixed) + i] = pathspecs->items[i];
    return git_ask(argv, result, why);
}

// A byte at a time, so that nothing after it is taken.
static int line_read(int fd, char *line, size_t room) {
    for (size_t size = 0; size < room; size++) {
        ssize_t got = read(fd, &line[size], 1);
        if (got <= 0)
            return got < 0 ? last_error() : -EPIPE;
        if (line[size] == '\n') {
            line[size] = '\0';
            return 0;
        }
    }
    return -EPROTO;
}

static int blob_scan(survey *into, int git, const char *id, const char *top, const char *name) {
    char line[128];
    int size = snprintf(line, sizeof line, "%s\n", id);
    if (send(git, line, (size_t)size, MSG_NOSIGNAL) != size)
        return last_error();
    int r = line_read(git, line, sizeof line);
    if (r < 0)
        return r;
    const char *blob = strstr(line, " blob ");
    if (!blob) {
        rows_addf(survey_rows(into), STEP_SCAN, ROW_ERROR, name, "resolve it and `git add` it",
                  "cannot scan it: it is unmerged, or git lacks its bytes");
        return 0;
    }
    source text = {.fd = git,
                   .stream = true,
                   .bounded = true,
                   .size = strtoumax(blob + strlen(" blob "), NULL, 10)};
    auto_free char *absolute = path_join(top, name);
    r = absolute ? survey_text(into, name, absolute, &text) : -ENOMEM;
    return r < 0 || (r = source_drain(&text)) < 0 ? r : line_read(git, line, sizeof line);
}

// Each change is ":MODE MODE ID ID STATUS", NUL, the path and NUL.
static int changes_scan(survey *into, int git, const buffer *changes, const char *top) {
    const char *at = changes->data, *end = at + changes->size;
    int r = 0;
    while (r == 0 && at < end) {
        char mode[8], id[72];
        const char *name = at + strlen(at) + 1;
        if (name >= end || sscanf(at, ":%*s %7s %*s %71s", mode, id) != 2)
            return -EPROTO;
        if (!text_equal(mode, "160000")) // a submodule's commit
            r = blob_scan(into, git, id, top, name);
        at = name + strlen(name) + 1;
    }
    return r;
}

static int blobs_scan(survey *into, const buffer *changes, const char *top) {
    auto_close int ours = -1, theirs = -1;
    int r = process_socket_pair(&ours, &theirs);
    if (r < 0)
        return r;
    const char *const argv[] = {"git", "--no-replace-objects", "cat-file", "--batch", NULL};
    command git = git_command(argv);
    git.input = git.output = theirs;
    pid_t pid;
    if ((r = command_start(&git, &pid)) < 0)
        return r;
    fd_release(&theirs);
    r = changes_scan(into, ours, changes, top);
    fd_release(&ours);
    (void)command_wait(pid);
    return r;
}

int scan_staged(survey *into, const strings *pathspecs, failure *why) {
    auto_result command_result top = {0}, changes = {0};
    int r = git_ask((const char *const[]){"git", "rev-parse", "--show-toplevel", NULL}, &top, why);
    if (r < 0 || (r = changes_list(pathspecs, &changes, why)) < 0 || changes.output.size == 0)
        return r;
    if (top.output.size > 0)
        top.output.data[top.output.size - 1] = '\0';
    r = blobs_scan(into, &changes.output, top.output.data);
    return r < 0 ? failure_set(why, r, "--staged: cannot read from git: %s", strerror(-r)) : 0;
}
