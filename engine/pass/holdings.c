#include "engine/pass/holdings.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/base/thread.h"
#include "engine/pass/holdings_git.h"
#include "engine/pass/zone.h"

#define REMEDY "take it out of the repository and rotate it, or list it in secrets.allow"

enum {
    HOLDINGS_CIRCUMSTANCES = 1 << 22
};

struct repository {
    char *git_dir, *work_tree; // the latter NULL if it is bare, or we have not met it
};

static char *work_tree_of(const char *git_dir, const char *named_by) {
    static const char *const endings[] = {"/.git", "/.jj/repo/store/git",
                                          "/.jj/repo/store/git_target"};
    const char *path = named_by ? named_by : git_dir;
    size_t size = strlen(path);
    errno = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (size > strlen(endings[i]) && text_equal(path + size - strlen(endings[i]), endings[i]))
            return strndup(path, size - strlen(endings[i]));
    }
    return NULL;
}

int holdings_note(pass *self, const char *git_dir, const char *named_by) {
    if (!self->request.holdings)
        return 0;
    auto_free char *copy = strdup(git_dir);
    auto_free char *work_tree = work_tree_of(git_dir, named_by);
    if (!copy || (!work_tree && errno))
        return -ENOMEM;
    pthread_mutex_lock(&self->lock);
    int r = array_reserve(&self->repositories, &self->repository_capacity,
                          self->repository_count + 1, sizeof *self->repositories);
    if (r == 0)
        self->repositories[self->repository_count++] =
            (struct repository){pointer_take(&copy), pointer_take(&work_tree)};
    pthread_mutex_unlock(&self->lock);
    return r;
}

void holdings_clear(pass *self) {
    for (size_t i = 0; i < self->repository_count; i++) {
        free(self->repositories[i].git_dir);
        free(self->repositories[i].work_tree);
    }
    free(self->repositories);
}

typedef struct {
    pass *pass;
    const char *base; // of the paths in it
    size_t root_size;
    buffer unread; // object ids, one to a line
    buffer places; // for each: the id, how it is held and the path, NUL-terminated
    marks *listed;
    size_t findings;
} search;

static mark_key blob_key(const pass *self, const char *id) {
    return marks_key(self->request.memory->clean_blobs, id, strlen(id)) ^ self->salt;
}

static void finding_add(search *self, const char *how, const char *path, const char *rule) {
    self->findings++;
    if (pass_first_sight(self->pass, "held", path))
        rows_addf(self->pass->request.out, STEP_DENY_SECRETS, ROW_FINDING, path, REMEDY,
                  "a secret%s%s%s is %s, so the agent can read it from the object store",
                  rule ? " (" : "", rule ? rule : "", rule ? ")" : "", how);
}

static int file_consider(void *context, const char *how, const char *id, const char *relative) {
    search *self = context;
    const policy *rules = self->pass->request.policy;
    auto_free char *path = path_join(self->base, relative);
    auto_free char *directory = path ? path_parent(path) : NULL;
    if (!directory)
        return -ENOMEM;
    const char *name = path_name(path);
    if (strlen(directory) < self->root_size ||
        globs_match(&rules->secret_allow, directory, self->root_size, name))
        return 0;
    if (zone_name_is_secret(rules, directory, self->root_size, name) ||
        policy_vaults(rules, path)) {
        finding_add(self, how, path, NULL);
        return 0;
    }
    mark_key key = blob_key(self->pass, id);
    if (marks_get(self->listed, key).value ||
        (!self->pass->request.forget &&
         marks_get(self->pass->request.memory->clean_blobs, key).value))
        return 0;
    if (marks_set(self->listed, key, (mark){.value = 1}) < 0 ||
        buffer_printf(&self->unread, "%s\n", id) < 0)
        return -ENOMEM;
    return buffer_printf(&self->places, "%s%c%s%c%s%c", id, '\0', how, '\0', path, '\0');
}

// The matches come in the order of the places.
static int blobs_search(search *self, const held_store *store, failure *why) {
    auto_buffer buffer matches = {0};
    int r = self->unread.size > 0 ? held_blobs_judge(store, self->unread.data, &matches, why) : 0;
    size_t next = 0;
    for (size_t at = 0; r == 0 && at < self->places.size;) {
        const char *id = self->places.data + at, *how = id + strlen(id) + 1,
                   *path = how + strlen(how) + 1;
        const char *rule = next < matches.size ? text_after(matches.data + next, id) : NULL;
        at = (size_t)(path - self->places.data) + strlen(path) + 1;
        if (rule) {
            finding_add(self, how, path, rule + 1);
            next += strlen(matches.data + next) + 1;
        } else {
            (void)marks_set(self->pass->request.memory->clean_blobs, blob_key(self->pass, id),
                            (mark){.value = 1});
        }
    }
    return r == 0 && next < matches.size ? -EPROTO : r;
}

// Git replaces HEAD, the index and every ref by renaming, so the directories' ctimes tell all.
// 1 if the key will not recur after a change.
static int store_stamp(const pass *self, const held_store *store, mark_key *key) {
    static const char *const parts[] = {"", "index", "refs", "refs/heads", "logs/refs", "reftable"};
    auto_close int git_dir = walk_pin(store->git_dir);
    auto_close int tree_state = store->tree_state ? walk_pin(store->tree_state) : -ENOENT;
    *key = marks_key(self->request.memory->verdicts, store->git_dir, strlen(store->git_dir));
    int lasting = 1;
    for (size_t i = 0; i <= COUNT_OF(parts); i++) {
        int fd = i < COUNT_OF(parts) ? git_dir : tree_state;
        inode info;
        int r = fd < 0 ? fd : inode_stat(fd, i < COUNT_OF(parts) ? parts[i] : "", &info);
        if (r < 0 && r != -ENOENT && r != -ENOTDIR)
            return r;
        if (r == 0) {
            *key += verdict_key(self, &info, HOLDINGS_CIRCUMSTANCES);
            lasting &= verdict_can_last(self, &info);
        }
    }
    return lasting;
}

static int repository_search(pass *self, const struct repository *one, failure *why) {
    auto_free char *tree_state =
        one->work_tree ? path_join(one->work_tree, ".jj/working_copy/tree_state") : NULL;
    held_store store = {self->request.memory, self->request.policy, one->git_dir, tree_state};
    mark_key key;
    int lasting = one->work_tree && !tree_state ? -ENOMEM : store_stamp(self, &store, &key);
    if (lasting < 0 || verdict_recall(self, key))
        return lasting < 0 ? lasting : 0;
    search within = {self, one->work_tree ? one->work_tree : one->git_dir, .listed = marks_new()};
    const char *top = pass_top_of(self, within.base);
    within.root_size = strlen(top ? top : within.base);
    int r = within.listed ? held_files_list(&store, file_consider, &within, why) : -ENOMEM;
    if (r == -ENOTDIR || r == 0)
        r = blobs_search(&within, &store, why);
    if (r == 0 && lasting && within.findings == 0)
        (void)marks_set(self->request.memory->verdicts, key, (mark){1, .fresh = true});
    buffer_clear(&within.unread);
    buffer_clear(&within.places);
    marks_free(within.listed);
    return r;
}

typedef struct {
    pass *pass;
    atomic_size_t next;
} queue;

static bool repository_repeats(const pass *self, size_t at) {
    return at > 0 && text_equal(self->repositories[at].git_dir, self->repositories[at - 1].git_dir);
}

static void *queue_work(void *argument) {
    queue *shared = argument;
    pass *self = shared->pass;
    for (size_t at; (at = shared->next++) < self->repository_count && !*self->request.stop;) {
        const struct repository *one = &self->repositories[at];
        if (repository_repeats(self, at))
            continue;
        failure why;
        int r = repository_search(self, one, &why);
        if (r == -EBADMSG)
            rows_addf(self->request.out, STEP_DENY_SECRETS, ROW_ERROR, one->git_dir,
                      "repair it, install a git that reads it, or list it in exclude",
                      "cannot tell what it holds: %s", why.text);
        else if (r < 0)
            rows_add_error(self->request.out, STEP_DENY_SECRETS, one->git_dir, "tell what it holds",
                           r);
    }
    return NULL;
}

// Of those for one git-dir, one with a work tree comes first.
static int repository_compare(const void *left, const void *right) {
    const struct repository *a = left, *b = right;
    int order = strcmp(a->git_dir, b->git_dir);
    return order ? order : !a->work_tree - !b->work_tree;
}

void holdings_search(pass *self) {
    if (self->repository_count == 0)
        return;
    qsort(self->repositories, self->repository_count, sizeof *self->repositories,
          repository_compare);
    for (size_t at = 0; at < self->repository_count; at++) {
        const struct repository *one = &self->repositories[at];
        if (!repository_repeats(self, at))
            rows_add_repository(self->request.out, one->work_tree ? one->work_tree : one->git_dir);
    }
    // The report fails in any case then, and the owner's git would obey what the agent wrote.
    if (rows_writable(self->request.out) || rows_count(self->request.out, ROW_INTRUSION) > 0)
        return;
    queue shared = {.pass = self};
    thread helpers[3] = {0};
    for (size_t i = 0; i < COUNT_OF(helpers) && self->repository_count > (i + 1) * 8; i++)
        (void)thread_start(&helpers[i], queue_work, &shared); // or the others do its part
    queue_work(&shared);
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        thread_join(&helpers[i]);
}
