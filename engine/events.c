#include "engine/events.h"

#include <pthread.h>
#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/json_text.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/database.h"

enum {
    LOG_VERSION = 1,
    HASH_SIZE = 2 * crypto_hash_sha256_BYTES + 1,
    PATH_KEPT = 4096
};

static const char schema[] = "CREATE TABLE event (sequence INTEGER PRIMARY KEY, body, hash)";

typedef struct {
    int64_t sequence;
    char hash[HASH_SIZE];
    size_t lost;
} chain_head;

struct event_log {
    pthread_mutex_t lock; // over the database, and over changing the head
    sqlite3 *database;
    pthread_mutex_t head_lock; // apart, so that nobody waits for the disk to read it
    chain_head head;
};

static void body_hash(const char *body, char hash[HASH_SIZE]) {
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)body, strlen(body));
    sodium_bin2hex(hash, HASH_SIZE, digest, sizeof digest);
}

static int link_check(void *context, sqlite3_stmt *row) {
    chain_head *head = context;
    const char *body = (const char *)sqlite3_column_text(row, 1);
    const char *hash = (const char *)sqlite3_column_text(row, 2);
    // The event before the oldest that we keep has been dropped.
    if (!body || !hash || (head->sequence > 0 && !strstr(body, head->hash)))
        return -EBADMSG;
    head->sequence = sqlite3_column_int64(row, 0);
    body_hash(body, head->hash);
    return text_equal(hash, head->hash) ? 0 : -EBADMSG;
}

int event_log_open(const char *state, event_log **out, failure *why) {
    event_log *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->head_lock, NULL);
    memset(self->head.hash, '0', HASH_SIZE - 1);
    int r = database_open(state, "log.db", LOG_VERSION, schema, &self->database, why);
    if (r == 0 && (r = database_query(self->database, "SELECT * FROM event ORDER BY sequence", NULL,
                                      0, link_check, &self->head)) < 0)
        failure_describe(
            why, "%s/log.db cannot be read past event %lld: %s", state,
            (long long)self->head.sequence,
            r == -EBADMSG
                ? "it is damaged; restore it from a backup, or move it aside to start anew"
                : strerror(-r));
    if (r < 0)
        event_log_close(self);
    else
        *out = self;
    return r;
}

void event_log_close(event_log *self) {
    if (self)
        database_close(self->database);
    free(self);
}

static int event_complete(json_t *event, const chain_head *last, const char *type,
                          const char *path) {

    auto_free char *kept = path ? strndup(path, PATH_KEPT) : NULL;
    if (path && (!kept || json_object_set_new(event, "path", text_json(kept)) < 0))
        return -ENOMEM;
    json_auto_t *common =
        json_pack("{sI ss ss ss}", "sequence", (json_int_t)last->sequence + 1, "time",
                  clock_text(time(NULL)).text, "type", type, "previous", last->hash);
    return json_object_update(event, common) < 0 ? -ENOMEM : 0;
}

static int event_store(event_log *self, json_t *event, chain_head *head) {
    auto_free char *body = json_to_text(event, JSON_COMPACT | JSON_SORT_KEYS);
    if (!body)
        return -ENOMEM;
    body_hash(body, head->hash);
    head->sequence++;
    int r = database_query(self->database, "INSERT INTO event VALUES (?, ?, ?)",
                           DATABASE_VALUES({.number = head->sequence},
                                           {.bytes = body, .size = strlen(body)},
                                           {.bytes = head->hash, .size = HASH_SIZE - 1}),
                           NULL, NULL);
    if (r == 0) // If this fails, the next event drops two.
        (void)database_query(self->database, "DELETE FROM event WHERE sequence <= ?",
                             DATABASE_VALUES({.number = head->sequence - EVENTS_KEPT}), NULL, NULL);
    return r;
}

json_t *event_log_add(event_log *self, const char *type, const char *path, json_t *fields) {
    pthread_mutex_lock(&self->lock);
    chain_head head = self->head;
    int r = fields ? event_complete(fields, &head, type, path) : -ENOMEM;
    if (r == 0 && (r = event_store(self, fields, &head)) == 0)
        (void)json_object_set_new(fields, "hash", json_string(head.hash));
    pthread_mutex_lock(&self->head_lock);
    if (r == 0)
        self->head = head;
    else
        self->head.lost++;
    pthread_mutex_unlock(&self->head_lock);
    pthread_mutex_unlock(&self->lock);
    if (r < 0)
        log_line("cannot log an event (%s %s): %s", type, path ? path : "", strerror(-r));
    return fields;
}

json_t *event_log_head(event_log *self) {
    pthread_mutex_lock(&self->head_lock);
    chain_head head = self->head;
    pthread_mutex_unlock(&self->head_lock);
    json_auto_t *described =
        json_pack("{sI ss}", "sequence", (json_int_t)head.sequence, "hash", head.hash);
    if (head.lost > 0 &&
        json_object_set_new(described, "lost", json_integer((json_int_t)head.lost)) < 0)
        return NULL;
    return json_incref(described);
}

static int event_read(void *context, sqlite3_stmt *row) {
    const char *body = (const char *)sqlite3_column_text(row, 0);
    json_auto_t *event = body ? json_from_text(body, strlen(body), 0, NULL) : NULL;
    if (json_object_set_new(event, "hash", json_string((const char *)sqlite3_column_text(row, 1))) <
        0)
        return -ENOMEM;
    return json_array_append(context, event) < 0 ? -ENOMEM : 0;
}

json_t *event_log_read(event_log *self, int64_t after, int64_t limit) {
    json_auto_t *events = json_array();
    pthread_mutex_lock(&self->lock);
    int64_t first = self->head.sequence - limit > after ? self->head.sequence - limit : after;
    int r = database_query(self->database,
                           "SELECT body, hash FROM event WHERE sequence > ? ORDER BY sequence",
                           DATABASE_VALUES({.number = first}), event_read, events);
    json_auto_t *head = event_log_head(self);
    pthread_mutex_unlock(&self->lock);
    return r < 0 ? NULL
                 : json_pack("{si sO sO}", "version", LOG_VERSION, "head", head, "events", events);
}
