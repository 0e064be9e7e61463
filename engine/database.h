#pragma once
// The SQLite files in the state directory. Calls give 0 or a negative errno; -EBADMSG is damage.

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/base/failure.h"

// Opens it, making it from `schema` if it is new. A damaged file or a later version is refused.
int database_open(const char *state, const char *name, int version, const char *schema,
                  sqlite3 **out, failure *why);
void database_close(sqlite3 *database);

typedef struct {
    int64_t number;
    const void *bytes; // bound as a blob instead, unless NULL
    size_t size;
} database_value;

#define DATABASE_VALUES(...)               \
    (const database_value[]){__VA_ARGS__}, \
        sizeof((database_value[]){__VA_ARGS__}) / sizeof(database_value)

typedef int database_row_handler(void *context, sqlite3_stmt *row);

// Runs one statement, calling `each` (which may be NULL) for every row until it fails.
int database_query(sqlite3 *database, const char *sql, const database_value *values, size_t count,
                   database_row_handler *each, void *context);
// Runs statements that take no values.
int database_run(sqlite3 *database, const char *sql);
