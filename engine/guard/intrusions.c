#include "engine/guard/intrusions.h"

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/base/thread.h"
#include "engine/guard/notice.h"
#include "engine/walk.h"

enum {
    FILE_VERSION = 1,
    FILE_MAX = 64 << 20,
    STANDING_MAX = 10000,
    LISTED_MAX = 100
};

struct intrusions {
    char *file;
    event_log *log;
    pthread_mutex_t lock;
    pthread_cond_t work;
    thread teller;
    // By escaped path: {"inode": what tells it from a later one, "since", "event" until it is
    // told}.
    json_t *standing;
    policy *rules;
    bool untold, review_due, closing;
};

// NULL, with errno set, if it cannot be seen.
static json_t *identity_of(const char *path) {
    inode info;
    auto_close int fd = walk_pin(path);
    int r = fd < 0 ? fd : inode_stat(fd, "", &info);
    errno = -r;
    return r < 0 ? NULL
                 : json_pack("[III]", (json_int_t)info.number, (json_int_t)info.born,
                             (json_int_t)info.uid);
}

static void intrusion_add(intrusions *self, const row *seen) {
    json_auto_t *path = text_json(seen->target);
    json_auto_t *identity = identity_of(seen->target);
    const char *key = json_string_value(path);
    if (!key || !identity || json_object_size(self->standing) >= STANDING_MAX ||
        json_equal(identity, json_object_get(json_object_get(self->standing, key), "inode")))
        return;
    json_auto_t *event = event_log_add(
        self->log, "intrusion", seen->target,
        json_pack("{ss so}", "step", step_name(seen->step), "detail", text_json(seen->detail)));
    json_t *record = json_pack("{sO sO sO}", "inode", identity, "since",
                               json_object_get(event, "time"), "event", event);
    if (json_object_set_new(self->standing, key, record) == 0)
        self->untold = true;
}

void intrusions_note(intrusions *self, rows *seen, policy *rules) {
    size_t count = 0;
    const row *sorted = rows_count(seen, ROW_INTRUSION) > 0 ? rows_sorted(seen, &count) : NULL;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count && sorted[i].status == ROW_INTRUSION; i++)
        intrusion_add(self, &sorted[i]);
    if (self->untold) {
        policy_release(&self->rules);
        self->rules = policy_retain(rules);
        pthread_cond_signal(&self->work);
    }
    pthread_mutex_unlock(&self->lock);
}

void intrusions_review(intrusions *self) {
    pthread_mutex_lock(&self->lock);
    if (json_object_size(self->standing) > 0) {
        self->review_due = true;
        pthread_cond_signal(&self->work);
    }
    pthread_mutex_unlock(&self->lock);
}

void intrusions_dismiss(intrusions *self) {
    const char *key;
    json_t *record;
    pthread_mutex_lock(&self->lock);
    json_object_foreach(self->standing, key, record) {
        json_object_del(record, "inode"); // so that it is no longer the same
    }
    pthread_mutex_unlock(&self->lock);
    intrusions_review(self);
}

// These three are called with the lock held.
static bool standing_review(intrusions *self) {
    const char *key;
    json_t *record;
    void *next;
    size_t count = json_object_size(self->standing);
    json_object_foreach_safe(self->standing, next, key, record) {
        auto_free char *path = text_unescape(key);
        json_auto_t *identity = path ? identity_of(path) : NULL;
        bool ended = identity ? !json_equal(identity, json_object_get(record, "inode"))
                              : errno == ENOENT || errno == ENOTDIR;
        if (ended && !json_object_get(record, "event")) {
            json_decref(event_log_add(self->log, "intrusion-ended", path, json_object()));
            json_object_del(self->standing, key);
        }
    }
    return json_object_size(self->standing) < count;
}

static void standing_save(intrusions *self) {
    json_auto_t *stored = json_pack("{si sO}", "version", FILE_VERSION, "standing", self->standing);
    auto_free char *text = json_to_text(stored, JSON_COMPACT);
    pthread_mutex_unlock(&self->lock);
    int r = text ? file_replace(self->file, text, strlen(text), 0600) : -ENOMEM;
    pthread_mutex_lock(&self->lock);
    if (r < 0)
        log_line("cannot write %s: %s", self->file, strerror(-r));
}

// A crash in between tells the owner twice, which is better than never.
static void untold_tell(intrusions *self) {
    auto_policy policy *rules = policy_retain(self->rules);
    json_auto_t *records = json_copy(self->standing);
    const char *key;
    json_t *record;
    size_t told = 0;
    json_object_foreach(records, key, record) {
        json_auto_t *event = json_deep_copy(json_object_get(record, "event"));
        if (!event || self->closing)
            continue;
        pthread_mutex_unlock(&self->lock);
        notice_send(rules, event, told++);
        pthread_mutex_lock(&self->lock);
        json_object_del(record, "event");
    }
}

static void *teller_run(void *argument) {
    intrusions *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        bool tell = self->untold && self->rules;
        if (!tell && !self->review_due) {
            condition_wait(&self->work, &self->lock, NEVER);
            continue;
        }
        self->review_due = false;
        if (tell) {
            self->untold = false;
            standing_save(self);
            untold_tell(self);
        }
        if (standing_review(self) || tell)
            standing_save(self);
        // A busy tree asks for a review with every event.
        pthread_mutex_unlock(&self->lock);
        clock_pause(20 * MILLISECOND);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static int standing_load(intrusions *self, failure *why) {
    auto_buffer buffer text = {0};
    int r = file_read(self->file, FILE_MAX, &text);
    if (r == -ENOENT)
        return (self->standing = json_object()) ? 0 : failure_set(why, -ENOMEM, "out of memory");
    if (r < 0)
        return failure_set(why, r, "cannot read %s: %s", self->file, strerror(-r));
    json_auto_t *stored = json_from_text(text.data, text.size, 0, NULL);
    self->standing = json_incref(json_object_get(stored, "standing"));
    if (json_integer_value(json_object_get(stored, "version")) != FILE_VERSION ||
        !json_is_object(self->standing))
        return failure_set(why, -EBADMSG,
                           "%s is damaged, or from a later version; move it aside to start anew",
                           self->file);
    self->untold = self->review_due = json_object_size(self->standing) > 0;
    return 0;
}

int intrusions_open(const char *state, event_log *log, intrusions **out, failure *why) {
    intrusions *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    self->log = log;
    pthread_mutex_init(&self->lock, NULL);
    condition_init(&self->work);
    int r = (self->file = path_join(state, "intrusions.json"))
                ? standing_load(self, why)
                : failure_set(why, -ENOMEM, "out of memory");
    if (r == 0 && (r = thread_start(&self->teller, teller_run, self)) < 0)
        failure_describe(why, "cannot start a thread: %s", strerror(-r));
    if (r < 0)
        intrusions_close(self);
    else
        *out = self;
    return r;
}

void intrusions_close(intrusions *self) {
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_signal(&self->work);
    pthread_mutex_unlock(&self->lock);
    thread_join(&self->teller);
    json_decref(self->standing);
    policy_release(&self->rules);
    free(self->file);
    free(self);
}

size_t intrusions_count(intrusions *self) {
    pthread_mutex_lock(&self->lock);
    size_t count = json_object_size(self->standing);
    pthread_mutex_unlock(&self->lock);
    return count;
}

json_t *intrusions_json(intrusions *self) {
    json_t *list = json_array(), *record;
    const char *key;
    bool whole = true;
    pthread_mutex_lock(&self->lock);
    json_object_foreach(self->standing, key, record) {
        if (json_array_size(list) == LISTED_MAX)
            break;
        const char *since = json_string_value(json_object_get(record, "since"));
        whole &=
            json_array_append_new(list, json_pack("{ss ss}", "path", key, "since", since)) == 0;
    }
    pthread_mutex_unlock(&self->lock);
    if (!whole)
        json_decref(pointer_take(&list));
    return list;
}
