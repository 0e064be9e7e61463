#pragma once
// A row is what one step saw at one target. A `rows` collects a whole report, from any thread.

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

// In the order of applying. The journal stores the numbers of those that can be applied.
typedef enum {
    STEP_PROVISION,
    STEP_APPLY_ACL,
    STEP_DENY_SECRETS,
    STEP_DENY_CONTROL,
    STEP_LOOSE_REFS,
    STEP_MANAGED_CLAUDE,
    STEP_AGENT_CLAUDE,
    STEP_GUARD_INSTALL,
    STEP_AGENT_WORKSPACE,
    STEP_HOST, // what would void the rest; it and those below are only ever observed
    STEP_GUARD,
    STEP_SCAN,
    STEP_RUN,
    STEP_COUNT,
} step_id;

typedef unsigned step_set;
#define STEP_BIT(step) (1U << (step))
#define STEPS_ALL (STEP_BIT(STEP_COUNT) - 1)
#define STEPS_BOUNDARY                                                                   \
    (STEP_BIT(STEP_PROVISION) | STEP_BIT(STEP_APPLY_ACL) | STEP_BIT(STEP_DENY_SECRETS) | \
     STEP_BIT(STEP_DENY_CONTROL) | STEP_BIT(STEP_LOOSE_REFS))

// What `apply` takes unless told: all but installing the service, which is for root to ask.
#define STEPS_DEFAULT ((STEP_BIT(STEP_HOST) - 1) & ~STEP_BIT(STEP_GUARD_INSTALL))

// Adds the steps without which these would be unsafe.
step_set steps_complete(step_set steps);
const char *step_name(step_id step);
// Finds a step that can be applied.
bool step_parse(const char *name, step_id *out);

// In the order of listing: those before ROW_WARN fail a report.
typedef enum {
    ROW_INTRUSION,
    ROW_ERROR,
    ROW_FINDING,
    ROW_UNWATCHED,
    ROW_DRIFT,
    ROW_WARN,
    ROW_PENDING,
    ROW_CHANGED,
    ROW_OK,
    ROW_STATUS_COUNT,
} row_status;

const char *row_status_name(row_status status);

static inline bool row_status_fails(row_status status) {
    return status < ROW_WARN;
}

typedef struct {
    step_id step;
    row_status status;
    const char *target;       // raw bytes, usually a path
    const char *detail, *fix; // may be NULL
    const char *rule;         // a scan's rows only, with `count`
    size_t count;
} row;

enum {
    ROWS_LISTED = 1000,
    ROWS_LISTED_ALL = 250000,
    REPOSITORIES_LISTED = 5000
};

typedef struct rows rows;

// `all` lists the ok rows too, and raises the cap.
rows *rows_new(bool all);
void rows_free(rows *self);

// Copies the row. This cannot fail: without memory it is counted as an error.
void rows_add(rows *self, const row *added);
void rows_addf(rows *self, step_id step, row_status status, const char *target, const char *fix,
               const char *detail_format, ...) __attribute__((format(printf, 6, 7)));
// An error row: "cannot <action>: <strerror>".
void rows_add_error(rows *self, step_id step, const char *target, const char *action, int error);
// Whether such a row would be listed. If not, rows_tally() saves building it.
bool rows_listing(const rows *self, step_id step, row_status status);
void rows_tally(rows *self, row_status status, size_t count);
// Counts files and directories that stay closed because their owner made them private.
void rows_tally_private(rows *self, size_t count);

// Names a repository that the report covers; the first REPOSITORIES_LISTED are kept.
void rows_add_repository(rows *self, const char *path);

// That the agent can write something that it must not, so the owner's git is not to be run.
void rows_note_writable(rows *self);
bool rows_writable(const rows *self);

size_t rows_count(const rows *self, row_status status);
bool rows_passed(const rows *self);
// The listed rows, failures first. Call it once nothing is being added.
const row *rows_sorted(rows *self, size_t *count);
// {"result", "counts", "rows"}, and where there are any "rows_omitted", "private" and
// "repositories". NULL without memory.
json_t *rows_json(rows *self);
