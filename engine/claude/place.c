#include "engine/claude/place.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/platform/plain.h"

enum {
    CONTENT_MAX = 1 << 20,
    LEDGER_MAX = 16 << 20,
    LEDGER_VERSION = 1,
    ASIDES_MAX = 1000
};

static int content_read(int pinned, uid_t agent, place_entry *out) {
    if (S_ISLNK(out->info.mode)) {
        auto_free char *target = symlink_read(pinned);
        return target ? buffer_printf(&out->content, "%s", target) : last_error();
    }
    // What is read may be written where the agent can read it, so a private file of another's,
    // which the agent might have moved or linked here, stays unread.
    if (!S_ISREG(out->info.mode) || out->info.size > CONTENT_MAX ||
        (out->info.uid != agent && !(out->info.mode & S_IROTH) &&
         !(out->sound && out->info.links == 1 && out->info.gid != 0)))
        return 0;
    auto_close int fd = inode_reopen(pinned);
    int r = fd < 0 ? fd : fd_read_all(fd, CONTENT_MAX, &out->content);
    if (r < 0)
        buffer_clear(&out->content);
    return r == -EFBIG || r == -EWOULDBLOCK ? 0 : r;
}

int place_look(int directory, const char *name, uid_t agent, place_entry *out) {
    auto_close int pinned = directory < 0 ? -ENOENT : inode_pin(directory, name);
    int r = pinned < 0 ? pinned : inode_stat(pinned, "", &out->info);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    mode_t mode = out->info.mode;
    out->exists = true;
    out->sound =
        out->info.uid == 0 &&
        (S_ISLNK(mode) || (S_ISREG(mode) && (mode & (S_IRGRP | S_IWGRP | S_IWOTH)) == S_IRGRP));
    return content_read(pinned, agent, out);
}

bool place_entry_is(const place_entry *self, mode_t type, const char *content) {
    return self->sound && (self->info.mode & S_IFMT) == type && self->content.data &&
           self->content.size == strlen(content) && text_equal(self->content.data, content);
}

const char *place_entry_flaw(const place_entry *self) {
    return !self->exists         ? "it is missing"
           : self->info.uid != 0 ? "it is not root's"
           : !self->sound        ? "its type or mode is wrong"
                                 : "it is not as declared";
}

void place_entry_clear(place_entry *self) {
    buffer_clear(&self->content);
}

int place_write(int directory, const char *name, const char *text, uid_t uid, gid_t gid,
                mode_t mode) {
    char draft[32];
    (void)snprintf(draft, sizeof draft, ".isolation-%08x%08x", randombytes_random(),
                   randombytes_random());
    auto_close int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return last_error();
    int r = fd_write_all(fd, text, strlen(text));
    if (r == 0 && (r = plain_access_set(fd, uid, gid, mode)) == 0 &&
        (fsync(fd) < 0 || renameat(directory, draft, directory, name) < 0))
        r = last_error();
    if (r < 0)
        (void)unlinkat(directory, draft, 0);
    return r;
}

int place_set_aside(int directory, const char *name) {
    for (int count = 0; count < ASIDES_MAX; count++) {
        auto_free char *aside = count ? text_format(ASIDE_PREFIX "%d.%s", count, name)
                                      : text_format(ASIDE_PREFIX "%s", name);
        int r = aside ? inode_stat(directory, aside, &(inode){0}) : -ENOMEM;
        if (r == -ENOENT)
            return renameat(directory, name, directory, aside) < 0 ? last_error() : 0;
        if (r < 0)
            return r;
    }
    return -EEXIST;
}

int place_give_back(int directory, const char *name) {
    auto_free char *aside = text_format(ASIDE_PREFIX "%s", name);
    inode info;
    int r = aside ? inode_stat(directory, name, &info) : -ENOMEM;
    if (r < 0 && r != -ENOENT)
        return r;
    if (r == 0 && (info.uid != 0 || S_ISDIR(info.mode)))
        return 0;
    if ((r == 0 && unlinkat(directory, name, 0) < 0) ||
        (renameat(directory, aside, directory, name) < 0 && errno != ENOENT))
        return last_error();
    return r == 0;
}

static char *ledger_path(const pass_request *request, step_id step) {
    return text_format("%s/%s.json", request->memory->where->state, step_name(step));
}

int ledger_load(const pass_request *request, step_id step, json_t **out) {
    auto_free char *path = ledger_path(request, step);
    auto_buffer buffer text = {0};
    int r = path ? file_read(path, LEDGER_MAX, &text) : -ENOMEM;
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    json_auto_t *ledger = json_from_text(text.data, text.size, 0, NULL);
    if (!ledger && errno == ENOMEM)
        return -ENOMEM;
    if (json_integer_value(json_object_get(ledger, "version")) != LEDGER_VERSION) {
        rows_addf(request->out, step, ROW_ERROR, path, "restore it, or move it aside to start anew",
                  "it is damaged, or from a later version");
        return -EBADMSG;
    }
    *out = json_incref(ledger);
    return 0;
}

int ledger_store(const pass_request *request, step_id step, json_t *ledger) {
    auto_free char *path = ledger_path(request, step);
    if (!path || json_object_set_new(ledger, "version", json_integer(LEDGER_VERSION)) < 0)
        return -ENOMEM;
    auto_free char *text = json_to_text(ledger, JSON_COMPACT);
    return text ? file_replace(path, text, strlen(text), 0600) : -ENOMEM;
}

int ledger_remove(const pass_request *request, step_id step) {
    auto_free char *path = ledger_path(request, step);
    return !path ? -ENOMEM : unlink(path) < 0 && errno != ENOENT ? last_error() : 0;
}

void place_report(const pass_request *request, step_id step, const char *path, const char *flaw,
                  int error, const char *purpose) {
    bool fixes = request->mode == PASS_FIX;
    if (error < 0)
        rows_add_error(request->out, step, path, fixes ? "put it in place" : "check it", error);
    else if (!flaw)
        rows_addf(request->out, step, ROW_OK, path, NULL, "%s", purpose);
    else if (fixes)
        rows_addf(request->out, step, ROW_CHANGED, path, NULL, "%s", purpose);
    else
        rows_addf(request->out, step, ROW_DRIFT, path, "isolation apply", "%s: %s", flaw, purpose);
}
