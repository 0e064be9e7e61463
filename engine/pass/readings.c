#include "engine/pass/readings.h"

#include "engine/base/cleanup.h"
#include "engine/base/table.h"
#include "engine/base/text.h"

struct reading {
    mark_key key;
    bool fresh;
    UT_hash_handle hh;
    size_t size;
    char records[];
};

// 1 if it is remembered.
static int reading_recall(pass_memory *memory, mark_key key, buffer *records) {
    struct reading *found;
    pthread_mutex_lock(&memory->readings_lock);
    HASH_FIND(hh, memory->readings, &key, sizeof key, found);
    int r = found ? buffer_append(records, found->records, found->size) : 0;
    if (found)
        found->fresh = true;
    pthread_mutex_unlock(&memory->readings_lock);
    return r < 0 ? r : found != NULL;
}

static void reading_remember(pass_memory *memory, mark_key key, const buffer *records) {
    struct reading *added = malloc(sizeof *added + records->size);
    if (!added)
        return;
    *added = (struct reading){.key = key, .fresh = true, .size = records->size};
    if (records->size > 0)
        memcpy(added->records, records->data, records->size);
    pthread_mutex_lock(&memory->readings_lock);
    HASH_ADD(hh, memory->readings, key, sizeof key, added);
    if (!added->hh.tbl)
        free(added);
    pthread_mutex_unlock(&memory->readings_lock);
}

void readings_age(pass_memory *memory) {
    struct reading *each, *next;
    pthread_mutex_lock(&memory->readings_lock);
    HASH_ITER(hh, memory->readings, each, next) {
        if (each->fresh) {
            each->fresh = false;
        } else {
            HASH_DEL(memory->readings, each);
            free(each);
        }
    }
    pthread_mutex_unlock(&memory->readings_lock);
}

int readings_ask(pass_memory *memory, pointer_kind kind, int pinned, buffer *records) {
    inode info;
    int r = inode_stat(pinned, "", &info);
    if (r < 0 || !S_ISREG(info.mode))
        return r;
    auto_close int fd = inode_reopen(pinned);
    return fd < 0 ? fd
                  : worker_pool_call(&memory->workers,
                                     &(work){WORK_POINTERS, &kind, sizeof kind, &fd, 1}, records);
}

static int records_read(pass *self, pointer_kind kind, int directory, const char *name,
                        const inode *seen, buffer *records) {
    pass_memory *memory = self->request.memory;
    int r =
        self->request.forget ? 0 : reading_recall(memory, verdict_key(self, seen, kind), records);
    if (r != 0)
        return r;
    auto_close int entry = name[0] ? inode_pin(directory, name) : -1;
    int pinned = name[0] ? entry : directory;
    inode info;
    if ((r = pinned < 0 ? pinned : inode_stat(pinned, "", &info)) < 0)
        return r;
    r = readings_ask(memory, kind, pinned, records);
    if (r == 0 && verdict_can_last(self, &info))
        reading_remember(memory, verdict_key(self, &info, kind), records);
    return r;
}

// As git expands a path in its config. NULL with errno 0 if it leads nowhere.
static char *config_path_expand(const pass *self, const char *path, const char *base) {
    errno = 0;
    if (path[0] != '~' || path_below(path, "~"))
        return base || path[0] == '/' || path[0] == '~'
                   ? path_expand(path, self->request.policy->owner.home, base)
                   : NULL;
    size_t size = strcspn(path, "/");
    auto_free char *name = strndup(path + 1, size - 1);
    auto_account account user = {0};
    int r = name ? account_by_name(name, &user) : -ENOMEM;
    errno = r == -ENOENT ? 0 : -r;
    return r < 0 ? NULL : text_format("%s%s", user.home, path + size);
}

static int record_follow(pass *self, const lead *file, const char *directory, const char *work_tree,
                         const char *record) {
    const char *named = record + 1;
    auto_free char *path = NULL;
    pointer_kind kind = POINTER_CONTROL;
    switch (record[0]) {
    case READ_STORE:
        kind = POINTER_STORE;
        path = named[0] == '/' ? strdup(named) : path_join(directory, named);
        break;
    case READ_OBJECTS:
        path = named[0] == '/' ? strdup(named) : text_format("%s/../%s", directory, named);
        break;
    case READ_INCLUDE:
        kind = POINTER_GIT_CONFIG;
        path = config_path_expand(self, named, directory);
        break;
    case READ_HOOKS:
        path = config_path_expand(self, named, work_tree);
        break;
    default:
        return 0;
    }
    return path ? pointers_add(self, &(lead){kind, path, work_tree, file->path}) : -errno;
}

static int records_follow(pass *self, const lead *file, const buffer *records) {
    const char *end = records->data + records->size;
    auto_free char *directory = path_parent(file->path);
    auto_free char *declared_tree = NULL;
    if (!directory)
        return -ENOMEM;
    for (const char *record = records->data; record < end; record += strlen(record) + 1) {
        if (record[0] != READ_WORK_TREE)
            continue;
        free(declared_tree);
        if (!(declared_tree =
                  record[1] == '/' ? strdup(record + 1) : path_join(directory, record + 1)))
            return -ENOMEM;
    }
    int r = 0;
    for (const char *record = records->data; r == 0 && record < end; record += strlen(record) + 1)
        r = record_follow(self, file, directory, declared_tree ? declared_tree : file->work_tree,
                          record);
    return r;
}

void readings_follow(pass *self, const lead *file, int directory, const char *name,
                     const inode *info) {
    if (!pass_takes(self, STEP_DENY_CONTROL))
        return;
    auto_buffer buffer records = {0};
    int r = records_read(self, file->kind, directory, name, info, &records);
    if (r >= 0 && records.size > 0)
        r = records_follow(self, file, &records);
    if (r == -EBADMSG || r == -ENOEXEC)
        rows_addf(self->request.out, STEP_DENY_CONTROL, ROW_ERROR, file->path,
                  r == -EBADMSG ? "mend it until `git config --file FILE --list` reads it"
                                : "install git",
                  "git %s, so what it points to is unknown",
                  r == -EBADMSG ? "cannot parse it" : "is missing");
    else if (r < 0 && r != -ENOENT)
        rows_add_error(self->request.out, STEP_DENY_CONTROL, file->path, "read what it points to",
                       r);
}
