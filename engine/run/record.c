// What a report of a run is made from. Only root can write it, and it outlives the service.

#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/platform/fs.h"
#include "engine/run/keeper.h"

#define RECORDS_NAME "runs"
#define UNCLAIMED_TIME (SECOND * 7 * 24 * 60 * 60)

enum {
    RECORD_VERSION = 1,
    RECORD_MAX = 64 << 20
};

static int line_write(int fd, json_t *taken) {
    json_auto_t *line = taken;
    auto_free char *text = json_to_text(line, JSON_COMPACT);
    int r = text ? fd_write_all(fd, text, strlen(text)) : -ENOMEM;
    return r < 0 ? r : fd_write_all(fd, "\n", 1);
}

// A keeper holds the lock on its record for as long as it lives.
static int unclaimed_remove(void *context, const char *name, uint64_t number, mode_t type) {
    (void)number;
    (void)type;
    const int *directory = context;
    inode info;
    if (inode_stat(*directory, name, &info) < 0 || info.changed > inode_clock() - UNCLAIMED_TIME)
        return 0;
    auto_close int fd = regular_file_open(*directory, name);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        (void)unlinkat(*directory, name, 0);
    return 0;
}

int run_record_begin(const char *state, const json_t *facts, char id[RUN_ID_SIZE], int *fd) {
    auto_free char *path = path_join(state, RECORDS_NAME);
    int r = path ? directory_ensure(path, 0700) : -ENOMEM;
    if (r < 0)
        return r;
    auto_close int directory = directory_open(AT_FDCWD, path);
    if (directory < 0)
        return directory;
    (void)directory_read(directory, unclaimed_remove, &directory); // the next run tries again
    unsigned char random[RUN_ID_SIZE / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(id, RUN_ID_SIZE, random, sizeof random);
    auto_close int made = openat(directory, id, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made < 0 || flock(made, LOCK_EX) < 0)
        return last_error();
    r = line_write(made, json_pack("{si sO}", "version", RECORD_VERSION, "facts", facts));
    if (r == 0)
        *fd = fd_take(&made);
    return r;
}

static json_t *hidden_json(const run_outcome *outcome) {
    json_auto_t *list = json_array();
    for (size_t i = 0; outcome->targets && i < outcome->targets->count; i++) {
        json_t *entry = json_pack("{so so}", "path", text_json(outcome->order->hide.items[i]),
                                  "resolved", text_json(outcome->targets->items[i]));
        if (json_array_append_new(list, entry) < 0)
            return NULL;
    }
    return json_incref(list);
}

int run_record_finish(int record, const run_outcome *outcome) {
    return line_write(record,
                      json_pack("{so so sb sb ss ss si so}", "directory",
                                text_json(outcome->order->directory), "hidden",
                                hidden_json(outcome), "held", outcome->ran && !outcome->lost,
                                "fresh_home", outcome->order->fresh_home, "started_at",
                                clock_text(outcome->started).text, "ended_at",
                                clock_text(time(NULL)).text, "status", (int)outcome->ending->status,
                                "trouble", text_json(outcome->ending->trouble)));
}

static char *record_path(const char *state, const char *id) {
    return text_format("%s/" RECORDS_NAME "/%s", state, id);
}

static void rows_fill(const json_t *facts, rows *out) {
    bool held = json_is_true(json_object_get(facts, "held"));
    auto_free char *directory =
        text_unescape(json_string_value(json_object_get(facts, "directory")));
    auto_free char *trouble = text_unescape(json_string_value(json_object_get(facts, "trouble")));
    if (!directory || !trouble) {
        rows_tally(out, ROW_ERROR, 1);
        return;
    }
    rows_addf(out, STEP_RUN, held ? ROW_OK : ROW_ERROR, directory, NULL, "%s",
              held ? "the command ran here as the agent" : trouble);
    size_t i;
    const json_t *entry;
    json_array_foreach(json_object_get(facts, "hidden"), i, entry) {
        auto_free char *path = text_unescape(json_string_value(json_object_get(entry, "path")));
        if (!path)
            rows_tally(out, ROW_ERROR, 1);
        else
            rows_addf(out, STEP_RUN, held ? ROW_OK : ROW_DRIFT, path, NULL, "%s",
                      held ? "hidden from start to end" : "the view did not hold");
    }
}

int run_record_read(const char *state, const char *id, json_t **facts, rows *out) {
    if (strlen(id) != RUN_ID_SIZE - 1 || id[strspn(id, "0123456789abcdef")])
        return -ENOENT;
    auto_free char *path = record_path(state, id);
    auto_buffer buffer text = {0};
    int r = path ? file_read(path, RECORD_MAX, &text) : -ENOMEM;
    if (r < 0)
        return r;
    const char *second = strchr(text.data, '\n');
    if (!second || !strchr(second + 1, '\n'))
        return -EBUSY;
    json_auto_t *head = json_from_text(text.data, text.size, JSON_DISABLE_EOF_CHECK, NULL);
    json_auto_t *seen = json_from_text(second, strlen(second), 0, NULL);
    json_t *asked = json_object_get(head, "facts");
    if (json_integer_value(json_object_get(head, "version")) != RECORD_VERSION ||
        json_unpack(seen, "{ss ss}", "directory", &(const char *){0}, "trouble",
                    &(const char *){0}) < 0 ||
        json_object_update(asked, seen) < 0)
        return -EBADMSG;
    rows_fill(asked, out);
    (void)json_object_del(asked, "trouble");
    *facts = json_incref(asked);
    return 0;
}

void run_record_remove(const char *state, const char *id) {
    auto_free char *path = record_path(state, id);
    if (path)
        (void)unlink(path); // or it goes as unclaimed
}
