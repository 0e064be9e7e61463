// The agent's ~/.claude is root's, sticky, and writable by the agent's group. Claude Code can keep
// its state and login there, and cannot touch root's entries. The agent can still rename the whole
// directory, since its home is its own; then the witness fails.

#include "engine/claude/agent.h"

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/claude/claude.h"
#include "engine/claude/wanted.h"
#include "engine/pass/probes.h"
#include "engine/platform/login.h"
#include "engine/platform/plain.h"

#define DIRECTORY_MODE (S_ISVTX | 0770)

static void agent_place_clear(agent_place *self) {
    free(self->path);
    fd_release(&self->fd);
    json_decref(self->ledger);
}
#define auto_place __attribute__((cleanup(agent_place_clear)))

void agent_place_report(const agent_place *self, const char *name, const char *flaw, int error,
                        const char *purpose) {
    auto_free char *path = path_join(self->path, name);
    place_report(self->request, STEP, path ? path : self->path, flaw, path ? error : -ENOMEM,
                 purpose);
}

// Leaves `fd` at -1 if there is no directory, or something else in its place.
static int directory_find(agent_place *self, int home, inode *info) {
    int fd = home < 0 ? -ENOENT : directory_open(home, DIRECTORY_NAME);
    if (fd < 0)
        return fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP ? 0 : fd;
    self->fd = fd;
    return inode_stat(fd, "", info);
}

static bool directory_is_ours(const agent_place *self, const inode *info) {
    return self->fd >= 0 && info->uid == 0 && info->gid == self->gid;
}

static int directory_claim(agent_place *self, const char *home_path, int home, inode *info) {
    if (home < 0)
        return -ENOENT;
    json_t *facts = json_pack("{so sI sI}", "home", text_json(home_path), "uid",
                              (json_int_t)self->uid, "gid", (json_int_t)self->gid);
    bool adopted = self->fd >= 0 && !directory_is_ours(self, info);
    if (json_object_update_new(self->ledger, facts) < 0 ||
        (adopted &&
         json_object_set_new(self->ledger, "former",
                             json_pack("[IIi]", (json_int_t)info->uid, (json_int_t)info->gid,
                                       (int)(info->mode & 07777))) < 0))
        return -ENOMEM;
    int r = ledger_store(self->request, STEP, self->ledger);
    if (r == 0 && self->fd < 0) {
        if ((r = place_set_aside(home, DIRECTORY_NAME)) < 0 && r != -ENOENT)
            return r;
        r = mkdirat(home, DIRECTORY_NAME, 0700) < 0 ? last_error()
                                                    : directory_find(self, home, info);
        // The agent may have put another in its place by now.
        if (r == 0 && (self->fd < 0 || info->uid != 0 || info->links > 2))
            r = -ESTALE;
    }
    return r < 0 ? r : plain_access_set(self->fd, 0, self->gid, DIRECTORY_MODE);
}

static int directory_take(agent_place *self, const char *home_path, const char **flaw) {
    auto_close int home = open(home_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (home < 0 && errno != ENOENT)
        return last_error();
    inode info = {0};
    int r = directory_find(self, home, &info);
    bool ours = directory_is_ours(self, &info);
    if (r < 0 ||
        (ours && (info.mode & 07777) == DIRECTORY_MODE && json_object_get(self->ledger, "home")))
        return r;
    *flaw = self->fd < 0    ? "there is no such directory"
            : info.uid == 0 ? "its group or mode is wrong"
                            : "it is not root's";
    if (self->request->mode != PASS_FIX)
        return 0;
    // The agent can give that name to any directory in its home. A private one stays private.
    if (!ours && info.uid != self->uid && (info.mode & S_IRWXO) != (S_IROTH | S_IXOTH))
        fd_release(&self->fd);
    return directory_claim(self, home_path, home, &info);
}

static void memory_take(agent_place *self, const strings *shares) {
    const pass_request *request = self->request;
    auto_free char *text = wanted_memory(request->policy, request->memory->where->state, shares);
    auto_entry place_entry found = {0};
    const char *flaw = NULL;
    int r = text ? place_look(self->fd, MEMORY_NAME, self->uid, &found) : -ENOMEM;
    if (r == 0 && !place_entry_is(&found, S_IFREG, text))
        flaw = place_entry_flaw(&found);
    if (flaw && request->mode == PASS_FIX) {
        bool written = json_object_get(self->ledger, "memory");
        if (found.exists && !(written && found.info.uid == 0 && S_ISREG(found.info.mode)))
            r = place_set_aside(self->fd, MEMORY_NAME);
        if (r == 0 && !written)
            r = json_object_set_new(self->ledger, "memory", json_true()) < 0
                    ? -ENOMEM
                    : ledger_store(request, STEP, self->ledger);
        if (r == 0)
            r = place_write(self->fd, MEMORY_NAME, text, 0, self->gid, 0644);
    }
    agent_place_report(self, MEMORY_NAME, flaw, r,
                       "where the agent may write, and how it hands work over");
}

static int wish_add(probe_wish *wishes, strings *paths, const char *directory, const char *name,
                    unsigned kinds, bool control) {
    int r = strings_adopt(paths, name[0] ? path_join(directory, name) : strdup(directory));
    if (r == 0)
        wishes[paths->count - 1] =
            (probe_wish){STEP, paths->items[paths->count - 1], kinds, control};
    return r;
}

static int place_probe(const pass_request *request, const char *home, const strings *shares) {
    auto_free char *real_home = realpath(home, NULL);
    if (!real_home)
        return last_error();
    auto_free char *top = path_join(real_home, DIRECTORY_NAME);
    auto_free probe_wish *wishes = calloc(shares->count + 6, sizeof *wishes);
    auto_strings strings paths = {0};
    const unsigned keep = PROBE_BIT(PROBE_REMOVE) | PROBE_BIT(PROBE_CHMOD);
    bool whole = top && wishes &&
                 wish_add(wishes, &paths, top, "", PROBE_BIT(PROBE_CREATE), true) == 0 &&
                 wish_add(wishes, &paths, top, "", PROBE_BIT(PROBE_CHMOD), false) == 0;
    static const char *const files[] = {SETTINGS_NAME, MEMORY_NAME};
    for (size_t i = 0; whole && i < COUNT_OF(files); i++)
        whole = wish_add(wishes, &paths, top, files[i], PROBE_BIT(PROBE_READ), true) == 0 &&
                wish_add(wishes, &paths, top, files[i], keep | PROBE_BIT(PROBE_WRITE), false) == 0;
    for (size_t i = 0; whole && i < shares->count; i++)
        whole = wish_add(wishes, &paths, top, path_name(shares->items[i]), keep, false) == 0;
    if (whole)
        probes_try(request, wishes, paths.count);
    return whole ? 0 : -ENOMEM;
}

static int place_take(agent_place *self, const char *home, const strings *shares) {
    const pass_request *request = self->request;
    int r = ledger_load(request, STEP, &self->ledger);
    if (r < 0)
        return r;
    if ((!self->ledger && !(self->ledger = json_pack("{s{}}", "links"))) ||
        !(self->path = path_join(home, DIRECTORY_NAME)))
        return -ENOMEM;
    const char *flaw = NULL;
    r = directory_take(self, home, &flaw);
    place_report(request, STEP, self->path, flaw, r, "the agent's Claude Code configuration");
    if (r == 0) {
        agent_settings_take(self);
        memory_take(self, shares);
        agent_links_take(self, shares);
    }
    return 0;
}

void agent_claude_take(const pass_request *request) {
    const policy *rules = request->policy;
    auto_account account agent = {0};
    int r = account_by_name(rules->agent, &agent);
    if (r == -ENOENT && request->mode == PASS_OBSERVE) // a plan, before the account is made
        r = (agent.home = login_new_home(rules->agent)) ? 0 : -ENOMEM;
    auto_place agent_place self = {request, agent.uid, agent.gid, .fd = -1};
    auto_strings strings shares = {0};
    if (r == 0 && (r = wanted_shares(rules, &shares)) == 0)
        r = request->mode == PASS_PROBE ? place_probe(request, agent.home, &shares)
                                        : place_take(&self, agent.home, &shares);
    if (r < 0)
        rows_add_error(request->out, STEP, rules->agent, "see to its Claude Code configuration", r);
}

static int entries_revert(agent_place *self) {
    int r = agent_settings_revert(self);
    if (r >= 0 && json_object_get(self->ledger, "memory"))
        r = place_give_back(self->fd, MEMORY_NAME);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(self->ledger, "links"), key, value) {
        auto_free char *name = text_unescape(key);
        if (r >= 0)
            r = name ? place_give_back(self->fd, name) : -ENOMEM;
    }
    return r < 0 ? r : 0;
}

static int place_revert(agent_place *self) {
    const char *escaped;
    json_int_t uid, gid, former_uid = 0, former_gid = 0;
    int mode = -1;
    if (json_unpack(self->ledger, "{ss sI sI s?[IIi]}", "home", &escaped, "uid", &uid, "gid", &gid,
                    "former", &former_uid, &former_gid, &mode) < 0)
        return -EBADMSG;
    self->uid = (uid_t)uid;
    self->gid = (gid_t)gid;
    auto_free char *home_path = text_unescape(escaped);
    if (!home_path || !(self->path = path_join(home_path, DIRECTORY_NAME)))
        return -ENOMEM;
    auto_close int home = open(home_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (home < 0)
        return errno == ENOENT ? 0 : last_error();
    inode info = {0};
    int r = directory_find(self, home, &info);
    if (r < 0)
        return r;
    if (!directory_is_ours(self, &info)) {
        rows_addf(self->request->out, STEP, ROW_WARN, self->path, NULL,
                  "root's directory was moved or removed, so it is left where it is");
        return 0;
    }
    if ((r = entries_revert(self)) < 0)
        return r;
    if (mode < 0 && unlinkat(home, DIRECTORY_NAME, AT_REMOVEDIR) == 0)
        r = place_give_back(home, DIRECTORY_NAME);
    else if (mode < 0)
        r = plain_access_set(self->fd, self->uid, self->gid, 0700);
    else
        r = plain_access_set(self->fd, (uid_t)former_uid, (gid_t)former_gid, (mode_t)mode);
    if (r >= 0)
        rows_addf(self->request->out, STEP, ROW_CHANGED, self->path, NULL,
                  "our settings, CLAUDE.md and links are removed");
    return r < 0 ? r : 0;
}

void agent_claude_revert(const pass_request *request) {
    auto_place agent_place self = {request, .fd = -1};
    int r = ledger_load(request, STEP, &self.ledger);
    if (r == 0 && self.ledger && (r = place_revert(&self)) == 0)
        r = ledger_remove(request, STEP);
    if (r < 0)
        rows_add_error(request->out, STEP, self.path ? self.path : request->policy->agent,
                       "take our files out of it", r);
}
