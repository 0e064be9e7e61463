#include "engine/journal.h"

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/database.h"

enum {
    JOURNAL_VERSION = 1
};

// An inode is known by its number and birth time, since device numbers change between boots.
static const char schema[] =
    "CREATE TABLE head (applied, agent, shared_group, umask, since, steps);"
    "CREATE TABLE scope (kind, path, PRIMARY KEY (kind, path)) WITHOUT ROWID;"
    "CREATE TABLE original (inode, born, ours, theirs, PRIMARY KEY (inode, born, ours)) "
    "WITHOUT ROWID";

struct journal {
    pthread_mutex_t lock; // over the database
    sqlite3 *database;
    pthread_mutex_t head_lock; // apart, so that nobody waits for the disk to read it
    journal_head head;
    // A one-hash Bloom filter over the inodes that have a record, so that the rest cost no query.
    atomic_bool recorded[1 << 16];
};

static atomic_bool *recorded_slot(journal *self, uint64_t number) {
    return &self->recorded[number % COUNT_OF(self->recorded)];
}

static int query(journal *self, const char *sql, const database_value *values, size_t count,
                 database_row_handler *each, void *context) {
    pthread_mutex_lock(&self->lock);
    int r = database_query(self->database, sql, values, count, each, context);
    pthread_mutex_unlock(&self->lock);
    return r;
}

// A power cut may cost an inode's record, which leaves it narrower than it was. It must not cost
// a scope, or revert would not look there.
static int write_durably(journal *self, const char *sql, const database_value *values,
                         size_t count) {
    pthread_mutex_lock(&self->lock);
    int r = database_run(self->database, "PRAGMA synchronous = FULL");
    if (r == 0)
        r = database_query(self->database, sql, values, count, NULL, NULL);
    (void)database_run(self->database, "PRAGMA synchronous = NORMAL");
    pthread_mutex_unlock(&self->lock);
    return r;
}

static int head_read(void *context, sqlite3_stmt *row) {
    *(journal_head *)context = (journal_head){
        .begun = true,
        .applied = sqlite3_column_int(row, 0),
        .ids.agent = (uid_t)sqlite3_column_int64(row, 1),
        .ids.group = (gid_t)sqlite3_column_int64(row, 2),
        .ids.umask = (mode_t)sqlite3_column_int(row, 3),
        .since = sqlite3_column_int64(row, 4),
        .steps = (unsigned)sqlite3_column_int(row, 5),
    };
    return 0;
}

static void head_keep(journal *self, const journal_head *head) {
    pthread_mutex_lock(&self->head_lock);
    self->head = *head;
    pthread_mutex_unlock(&self->head_lock);
}

static int head_write(journal *self, const journal_head *head) {
    int r = write_durably(
        self,
        "REPLACE INTO head (rowid, applied, agent, shared_group, umask, since, steps) "
        "VALUES (1, ?, ?, ?, ?, ?, ?)",
        DATABASE_VALUES({.number = head->applied}, {.number = head->ids.agent},
                        {.number = head->ids.group}, {.number = head->ids.umask},
                        {.number = head->since}, {.number = head->steps}));
    if (r == 0)
        head_keep(self, head);
    return r;
}

static int recorded_read(void *context, sqlite3_stmt *row) {
    *recorded_slot(context, (uint64_t)sqlite3_column_int64(row, 0)) = true;
    return 0;
}

int journal_open(const char *state, journal **out, failure *why) {
    journal *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->head_lock, NULL);
    int r = database_open(state, "journal.db", JOURNAL_VERSION, schema, &self->database, why);
    if (r == 0 &&
        ((r = query(self, "SELECT * FROM head", NULL, 0, head_read, &self->head)) < 0 ||
         (r = query(self, "SELECT inode FROM original", NULL, 0, recorded_read, self)) < 0))
        failure_describe(why, "cannot read the journal in %s: %s", state, strerror(-r));
    if (r < 0)
        journal_close(self);
    else
        *out = self;
    return r;
}

void journal_close(journal *self) {
    if (self)
        database_close(self->database);
    free(self);
}

journal_head journal_state(journal *self) {
    pthread_mutex_lock(&self->head_lock);
    journal_head head = self->head;
    pthread_mutex_unlock(&self->head_lock);
    return head;
}

int journal_begin(journal *self, const boundary_ids *ids, unsigned steps) {
    journal_head head = journal_state(self);
    bool same = head.begun && head.ids.agent == ids->agent && head.ids.group == ids->group;
    if (head.applied && (!same || (head.steps & steps) == steps))
        return same ? 0 : -EEXIST;
    if (!same) {
        int r = journal_clear(self);
        if (r < 0)
            return r;
        head = (journal_head){.begun = true, .ids = *ids, .since = clock_now(CLOCK_REALTIME)};
        // Files are stamped from a coarser clock, which must pass this time before we change one.
        for (int tries = 0; inode_clock() <= head.since && tries < 100; tries++)
            clock_pause(MILLISECOND);
    }
    head.steps = (head.applied ? head.steps : 0) | steps;
    head.applied = true;
    return head_write(self, &head);
}

int journal_heed_clock(journal *self) {
    pthread_mutex_lock(&self->head_lock);
    bool set_back = clock_now(CLOCK_REALTIME) < self->head.since;
    if (set_back)
        self->head.since = 0;
    pthread_mutex_unlock(&self->head_lock);
    return set_back ? write_durably(self, "UPDATE head SET since = 0", NULL, 0) : 0;
}

int journal_add_steps(journal *self, unsigned steps) {
    journal_head head = journal_state(self);
    return head.applied ? journal_begin(self, &head.ids, steps) : 0;
}

int journal_set_umask(journal *self, mode_t umask) {
    journal_head head = journal_state(self);
    if (head.ids.umask == umask)
        return 0;
    head.ids.umask = umask;
    return head_write(self, &head);
}

int journal_withdraw(journal *self) {
    journal_head head = journal_state(self);
    head.applied = false;
    return head_write(self, &head);
}

int journal_clear(journal *self) {
    pthread_mutex_lock(&self->lock);
    int r = database_run(
        self->database, "BEGIN; DELETE FROM head; DELETE FROM scope; DELETE FROM original; COMMIT");
    pthread_mutex_unlock(&self->lock);
    if (r == 0)
        head_keep(self, &(journal_head){0});
    return r;
}

static int scope_write(journal *self, const char *sql, scope_kind kind, const char *path) {
    return write_durably(self, sql,
                         DATABASE_VALUES({.number = kind}, {.bytes = path, .size = strlen(path)}));
}

int journal_scope_add(journal *self, scope_kind kind, const char *path) {
    return scope_write(self, "INSERT OR IGNORE INTO scope VALUES (?, ?)", kind, path);
}

int journal_scope_remove(journal *self, scope_kind kind, const char *path) {
    return scope_write(self, "DELETE FROM scope WHERE kind = ? AND path = ?", kind, path);
}

static int scope_read(void *context, sqlite3_stmt *row) {
    const char *path = (const char *)sqlite3_column_text(row, 0);
    return path ? strings_add(context, path) : -ENOMEM;
}

int journal_scopes(journal *self, scope_kind kind, strings *out) {
    return query(self, "SELECT path FROM scope WHERE kind = ? ORDER BY path",
                 DATABASE_VALUES({.number = kind}), scope_read, out);
}

typedef struct {
    const permissions *current;
    permissions original;
    bool recorded, matched;
} lookup;

static int column_read(sqlite3_stmt *row, int column, permissions *out) {
    const void *bytes = sqlite3_column_blob(row, column);
    size_t size = (size_t)sqlite3_column_bytes(row, column);
    // SQLite gives NULL for no bytes, which on macOS is a file without an ACL.
    bool empty = !bytes && sqlite3_errcode(sqlite3_db_handle(row)) != SQLITE_NOMEM;
    if (empty && !PERMISSIONS_HEED_MODE) {
        out->count = 0;
        return 0;
    }
    if (!bytes || size > sizeof out->entries || size % sizeof *out->entries != 0)
        return -EBADMSG;
    out->count = size / sizeof *out->entries;
    memcpy(out->entries, bytes, size);
    return 0;
}

static int original_read(void *context, sqlite3_stmt *row) {
    lookup *search = context;
    permissions ours, theirs;
    int r = column_read(row, 0, &ours);
    if (r < 0 || (r = column_read(row, 1, &theirs)) < 0)
        return r;
    search->recorded = true;
    // It equals `theirs` if we were interrupted before the change, or after undoing it.
    if (permissions_equal(search->current, &ours) ||
        (!search->matched && permissions_equal(search->current, &theirs))) {
        permissions_copy(&search->original, &theirs);
        search->matched = true;
    }
    return 0;
}

// What the inode would have without us.
static int original_find(journal *self, const journal_head *head, const inode *info,
                         const permissions *current, lookup *out) {
    out->current = current;
    out->recorded = out->matched = false;
    permissions_copy(&out->original, current);
    if (inode_predates(info, head->since))
        return 0;
    permissions_strip(&out->original, &head->ids);
    if (!*recorded_slot(self, info->number))
        return 0;
    return query(self, "SELECT ours, theirs FROM original WHERE inode = ? AND born = ?",
                 DATABASE_VALUES({.number = (int64_t)info->number}, {.number = info->born}),
                 original_read, out);
}

int journal_note(journal *self, const inode *info, const permissions *before,
                 const permissions *after) {
    journal_head head = journal_state(self);
    lookup found;
    int r = original_find(self, &head, info, before, &found);
    permissions undone;
    permissions_copy(&undone, after);
    permissions_strip(&undone, &head.ids);
    if (r < 0 || (!found.recorded && permissions_equal(&undone, &found.original)))
        return r;
    *recorded_slot(self, info->number) = true;
    return query(self, "REPLACE INTO original VALUES (?, ?, ?, ?)",
                 DATABASE_VALUES(
                     {.number = (int64_t)info->number}, {.number = info->born},
                     {.bytes = after->entries, .size = permissions_size(after)},
                     {.bytes = found.original.entries, .size = permissions_size(&found.original)}),
                 NULL, NULL);
}

int journal_restore(journal *self, const inode *info, permissions *current, bool *exact) {
    journal_head head = journal_state(self);
    lookup found;
    int r = original_find(self, &head, info, current, &found);
    if (r == 0) {
        permissions_copy(current, &found.original);
        *exact = found.matched || !found.recorded;
    }
    return r;
}
