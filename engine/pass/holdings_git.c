#include "engine/pass/holdings_git.h"

#include <signal.h>
#include <sys/socket.h>

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/pass/readings.h"
#include "engine/platform/process.h"

enum {
    LISTING_MAX = 1 << 30,
    PATIENCE_SECONDS = 120,
    SILENCE_SECONDS = 20
};

// The plumbing that we use can run just two things of the repository's: a file-system monitor,
// and a fetch of what a partial clone lacks.
#define GIT(store, ...)                                                                 \
    ((const char *const[]){"git", "--no-replace-objects", "-c", "core.fsmonitor=false", \
                           "--git-dir", (store)->git_dir, __VA_ARGS__, NULL})

static command git_command(const held_store *store, const char *const *argv) {
    static const char *const env[] = {"GIT_ALLOW_PROTOCOL=",         "GIT_NO_LAZY_FETCH=1",
                                      "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
                                      "GIT_OPTIONAL_LOCKS=0",        NULL};
    return (command){.argv = argv,
                     .env = env,
                     .as = &store->rules->owner,
                     .timeout_ms = PATIENCE_SECONDS * 1000,
                     .may_be_hindered = true,
                     .output_limit = LISTING_MAX};
}

static int git_ask(const held_store *store, const char *const *argv, const char *input, buffer *out,
                   failure *why) {
    command call = git_command(store, argv);
    call.input_text = input;
    auto_result command_result result = {0};
    int r = command_run(&call, &result);
    if (r == -ENOENT)
        return failure_set(why, -EBADMSG, "git is not installed");
    if (r < 0)
        return r;
    char *words = result.errors.data;
    if (result.status != 0)
        return strstr(words, "fatal: not a git repository")
                   ? -ENOTDIR
                   : failure_set(why, -EBADMSG, "git says: %.*s", (int)strcspn(words, "\n"), words);
    buffer_clear(out);
    *out = result.output;
    result.output = (buffer){0};
    return 0;
}

typedef struct {
    held_file_handler *found;
    void *context;
} receiver;

// Symlinks and submodules have other modes.
static int file_offer(receiver to, const char *how, const char *mode, const char *id,
                      const char *path) {
    return text_after(mode, "100") ? to.found(to.context, how, id, path) : 0;
}

// Records of "MODE WORD WORD\tPATH", one of the words being the id.
static int listing_offer(receiver to, const char *how, buffer *listing, size_t id_at) {
    int r = 0;
    for (char *record = listing->data, *next; r == 0 && record < listing->data + listing->size;
         record = next) {
        next = record + strlen(record) + 1;
        const char *words[3];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = strsep(&record, i + 1 < COUNT_OF(words) ? " " : "\t");
        r = record ? file_offer(to, how, words[0], words[id_at], record) : -EPROTO;
    }
    return r;
}

static int tree_offer(const held_store *store, receiver to, const char *how, const char *tree,
                      failure *why) {
    auto_buffer buffer listing = {0};
    int r =
        git_ask(store, GIT(store, "ls-tree", "-r", "-z", "--full-tree", tree), NULL, &listing, why);
    return r < 0 ? r : listing_offer(to, how, &listing, 2);
}

static int head_offer(const held_store *store, receiver to, failure *why) {
    int r = tree_offer(store, to, "tracked", "HEAD", why);
    auto_buffer buffer commit = {0};
    if (r == -EBADMSG &&
        git_ask(store, GIT(store, "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--"), NULL,
                &commit, &(failure){0}) == 0 &&
        commit.size == 0)
        return 0; // there is no commit yet
    return r;
}

static int index_offer(const held_store *store, receiver to, failure *why) {
    auto_buffer buffer listing = {0};
    int r = git_ask(store, GIT(store, "ls-files", "--stage", "-z"), NULL, &listing, why);
    return r < 0 ? r : listing_offer(to, "staged", &listing, 1);
}

// Most repositories have none, which saves starting git. A linked worktree's are the main one's.
static bool stash_is_absent(const held_store *store) {
    auto_close int git_dir = walk_pin(store->git_dir);
    inode info;
    return git_dir >= 0 && inode_stat(git_dir, "logs/refs/stash", &info) == -ENOENT &&
           inode_stat(git_dir, "reftable", &info) == -ENOENT;
}

// Each stash against each of its parents: ":MODE MODE ID ID STATUS\0PATH\0". Its untracked files
// are in a parent of their own, so they show as deleted.
static int stashes_offer(const held_store *store, receiver to, failure *why) {
    if (stash_is_absent(store))
        return 0;
    auto_buffer buffer stashes = {0}, changes = {0};
    int r = git_ask(
        store, GIT(store, "rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"),
        NULL, &stashes, why);
    if (r == 0 && stashes.size > 0)
        r = git_ask(
            store,
            GIT(store, "diff-tree", "--stdin", "-r", "-m", "-z", "--no-commit-id", "--no-renames"),
            stashes.data, &changes, why);
    for (size_t at = 0; r == 0 && at < changes.size;) {
        char *record = changes.data + at;
        at += strlen(record) + 1;
        const char *words[5], *path = changes.data + at;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = strsep(&record, " ");
        if (!words[4] || at >= changes.size)
            return -EPROTO;
        at += strlen(path) + 1;
        r = words[4][0] == 'D' ? file_offer(to, "stashed", words[0] + 1, words[2], path)
                               : file_offer(to, "stashed", words[1], words[3], path);
    }
    return r;
}

static int snapshot_offer(const held_store *store, receiver to, failure *why) {
    auto_close int pinned = store->tree_state ? walk_pin(store->tree_state) : -ENOENT;
    if (pinned == -ENOENT || pinned == -ENOTDIR)
        return 0;
    auto_buffer buffer trees = {0};
    int r = pinned < 0 ? pinned : readings_ask(store->memory, POINTER_TREE_STATE, pinned, &trees);
    if (r == -EBADMSG)
        return failure_set(why, r, "jj's tree_state is not in a form that we know");
    for (size_t at = 0; r == 0 && at < trees.size; at += strlen(trees.data + at) + 1)
        r = tree_offer(store, to, "snapshotted by jj", trees.data + at + 1, why);
    return r;
}

int held_files_list(const held_store *store, held_file_handler *found, void *context,
                    failure *why) {
    receiver to = {found, context};
    int r = head_offer(store, to, why);
    if (r < 0 || (r = index_offer(store, to, why)) < 0 || (r = stashes_offer(store, to, why)) < 0)
        return r;
    return snapshot_offer(store, to, why);
}

// Takes one line from the socket and no more. 0 at its end.
static int line_receive(int socket, char *line, size_t room) {
    for (size_t size = 0; size + 1 < room;) {
        ssize_t seen = recv(socket, line + size, room - 1 - size, MSG_PEEK);
        if (seen <= 0)
            return seen < 0 ? last_error() : size == 0 ? 0 : -EPIPE;
        const char *end = memchr(line + size, '\n', (size_t)seen);
        size_t wanted = end ? (size_t)(end - line) + 1 - size : (size_t)seen;
        if (recv(socket, line + size, wanted, 0) != (ssize_t)wanted)
            return -EPIPE;
        line[size += wanted] = '\0';
        if (end)
            return 1;
    }
    return -EPROTO;
}

// Reads "ID SIZE\nBYTES\n" or "ID missing\n", over and over.
int held_blobs_serve(const work *request, buffer *reply) {
    char line[128];
    int r = request->fd_count == 1 ? 1 : -EPROTO;
    while (r > 0 && (r = line_receive(request->fds[0], line, sizeof line)) > 0) {
        char *size = line;
        const char *id = strsep(&size, " ");
        if (!size || text_equal(size, "missing\n"))
            continue;
        content_verdict verdict =
            content_judge_stream(request->bytes, request->fds[0], strtoull(size, NULL, 10));
        if (verdict.error < 0)
            return verdict.error;
        if (verdict.rule[0] && buffer_printf(reply, "%s %s%c", id, verdict.rule, '\0') < 0)
            return -ENOMEM;
    }
    return r;
}

static int reader_start(const held_store *store, const char *ids, int *output, pid_t *pid) {
    auto_close int input = process_scratch_file(), theirs = -1;
    int r = input < 0 ? input : fd_write_all(input, ids, strlen(ids));
    if (r < 0 || (r = process_socket_pair(output, &theirs)) < 0)
        return r;
    if ((r = lseek(input, 0, SEEK_SET) < 0 ? last_error()
                                           : channel_limit(*output, SILENCE_SECONDS)) < 0)
        return r;
    command call = git_command(
        store, GIT(store, "cat-file", "--buffer", "--batch=%(objectname) %(objectsize)"));
    call.input = input;
    call.output = theirs;
    return command_start(&call, pid);
}

static int blobs_read(const held_store *store, const char *ids, buffer *out, failure *why) {
    auto_close int output = -1;
    pid_t pid;
    int r = reader_start(store, ids, &output, &pid);
    if (r < 0)
        return r;
    const char *settings = store->rules->scan;
    r = worker_pool_call(&store->memory->workers,
                         &(work){WORK_BLOBS, settings, strlen(settings), &output, 1}, out);
    if (r < 0)
        kill(pid, SIGKILL);
    bool failed = command_wait(pid) != 0;
    return failed && r != -ENOMEM && r != -ETIMEDOUT
               ? failure_set(why, -EBADMSG, "git cannot read its objects")
               : r;
}

int held_blobs_judge(const held_store *store, const char *ids, buffer *out, failure *why) {
    int r = blobs_read(store, ids, out, why);
    if (r != -EBADMSG)
        return r;
    // In a partial clone git 2.39 dies at the first blob that it may not fetch. What is not there
    // is not held.
    auto_buffer buffer present = {0};
    r = git_ask(store,
                GIT(store, "rev-list", "--objects", "--no-object-names", "--missing=allow-any",
                    "--ignore-missing", "--stdin"),
                ids, &present, why);
    return r < 0 ? r : blobs_read(store, present.data, out, why);
}
