#include "engine/database.h"

#include <stdio.h>
#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static int error_of(int code) {
    switch (code) {
    case SQLITE_OK:
    case SQLITE_DONE:
        return 0;
    case SQLITE_NOMEM:
        return -ENOMEM;
    case SQLITE_FULL:
        return -ENOSPC;
    case SQLITE_READONLY:
        return -EROFS;
    case SQLITE_BUSY:
        return -EBUSY;
    case SQLITE_ERROR: // our statements are fixed, so a table is missing
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return -EBADMSG;
    default:
        return -EIO;
    }
}

int database_run(sqlite3 *database, const char *sql) {
    int r = error_of(sqlite3_exec(database, sql, NULL, NULL, NULL));
    if (r < 0 && !sqlite3_get_autocommit(database))
        (void)sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return r;
}

// Statements stay prepared, and SQLite keeps the list.
static int statement_find(sqlite3 *database, const char *sql, sqlite3_stmt **out) {
    for (*out = NULL; (*out = sqlite3_next_stmt(database, *out));) {
        if (text_equal(sqlite3_sql(*out), sql))
            return SQLITE_OK;
    }
    return sqlite3_prepare_v2(database, sql, -1, out, NULL);
}

int database_query(sqlite3 *database, const char *sql, const database_value *values, size_t count,
                   database_row_handler *each, void *context) {
    sqlite3_stmt *statement;
    int code = statement_find(database, sql, &statement), r = 0;
    for (int i = 0; code == SQLITE_OK && i < (int)count; i++)
        code = values[i].bytes ? sqlite3_bind_blob64(statement, i + 1, values[i].bytes,
                                                     values[i].size, SQLITE_STATIC)
                               : sqlite3_bind_int64(statement, i + 1, values[i].number);
    if (code == SQLITE_OK) {
        while (r == 0 && (code = sqlite3_step(statement)) == SQLITE_ROW)
            r = each ? each(context, statement) : 0;
    }
    sqlite3_reset(statement);
    return r < 0 ? r : error_of(code);
}

void database_close(sqlite3 *database) {
    for (sqlite3_stmt *statement; database && (statement = sqlite3_next_stmt(database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(database);
}

static int integer_read(void *context, sqlite3_stmt *row) {
    *(int *)context = sqlite3_column_int(row, 0);
    return 0;
}

static int soundness_read(void *context, sqlite3_stmt *row) {
    (void)context;
    const char *verdict = (const char *)sqlite3_column_text(row, 0);
    return !verdict ? -ENOMEM : text_equal(verdict, "ok") ? 0 : -EBADMSG;
}

static int database_prepare(sqlite3 *database, int version, const char *schema) {
    // NORMAL survives the death of the process; a caller that must survive a power cut says so.
    int found = 0;
    int r = database_run(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -512;"
                                   "PRAGMA synchronous = NORMAL");
    if (r < 0 ||
        (r = database_query(database, "PRAGMA quick_check", NULL, 0, soundness_read, NULL)) < 0 ||
        (r = database_query(database, "PRAGMA user_version", NULL, 0, integer_read, &found)) < 0)
        return r;
    if (found != 0)
        return found == version ? 0 : -EPROTONOSUPPORT;
    auto_free char *creation = text_format(
        "PRAGMA journal_mode = WAL; BEGIN; %s; PRAGMA user_version = %d; COMMIT", schema, version);
    return creation ? database_run(database, creation) : -ENOMEM;
}

static int database_connect(const char *path, int flags, int version, const char *schema,
                            sqlite3 **out) {
    sqlite3 *database = NULL;
    int r = error_of(sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | flags, NULL));
    if (r == 0)
        r = database_prepare(database, version, schema);
    if (r < 0 || !out)
        database_close(database);
    else
        *out = database;
    return r;
}

// It gets its name only once it is whole, so an empty file under that name is damage.
static int database_create(const char *path, int version, const char *schema) {
    auto_free char *draft = text_format("%s.new", path);
    if (!draft)
        return -ENOMEM;
    int r = database_connect(draft, SQLITE_OPEN_CREATE, version, schema, NULL);
    return r == 0 && rename(draft, path) < 0 ? last_error() : r;
}

int database_open(const char *state, const char *name, int version, const char *schema,
                  sqlite3 **out, failure *why) {
    auto_free char *path = path_join(state, name);
    if (!path)
        return failure_set(why, -ENOMEM, "out of memory");
    struct stat info;
    int r = stat(path, &info) < 0 ? last_error() : info.st_size == 0 ? -EBADMSG : 0;
    if (r == -ENOENT)
        r = database_create(path, version, schema);
    if (r == 0)
        r = database_connect(path, 0, version, schema, out);
    if (r == -EBADMSG)
        return failure_set(
            why, r, "%s is damaged; restore it from a backup, or move it aside to start anew",
            path);
    if (r == -EPROTONOSUPPORT)
        return failure_set(why, r, "%s was written by a later version of Isolation", path);
    return r < 0 ? failure_set(why, r, "cannot open %s: %s", path, strerror(-r)) : 0;
}
