// Goes down a path one name at a time, asking the kernel what the agent may do and the walk's own
// rules why.

#include "engine/pass/explain.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/pass/claims.h"
#include "engine/pass/ways.h"
#include "engine/pass/zone.h"
#include "engine/scan/content.h"
#include "engine/shared/shared.h"

#define APPLY ", then run `isolation apply`"
#define WORKSPACE "the agent writes only in a workspace: `isolation workspace open`"

typedef struct {
    pass pass;
    zone where;
    target at;
    char *path, *parent;
    unsigned rights, parent_rights;
    inode parent_info;
    bool blocked; // at `path`, a directory that the agent cannot enter
    char *reason;
    const char *change;
} descent;

static int conclude(descent *self, const char *change, char *reason) {
    free(self->reason);
    self->reason = reason;
    self->change = change;
    return reason ? 0 : -ENOMEM;
}

static bool declared_secret(const policy *rules, const char *path) {
    return policy_vaults(rules, path) || strings_contain(&rules->home_secrets, path);
}

static int content_explain(descent *self) {
    const pass_request *request = &self->pass.request;
    if (!S_ISREG(self->at.info.mode) || self->where.flags & (ZONE_OPAQUE | ZONE_ALLOWED))
        return 0;
    content_verdict content;
    auto_close int fd = inode_reopen(self->at.fd);
    int r = fd < 0 ? fd : content_judge(request->memory, request->policy, &fd, 1, &content);
    if (r < 0 || (r = content.error) < 0 || !content.rule[0])
        return r;
    return conclude(self, "take the secret out of it, or list it in secrets.allow" APPLY,
                    text_format("it holds a secret, by the rule %s", content.rule));
}

static int entry_explain(descent *self) {
    const policy *rules = self->pass.request.policy;
    const char *name = path_name(self->path), *pattern;
    size_t root_size = self->where.root_size;
    bool directory = S_ISDIR(self->at.info.mode);
    mark claim;
    int r = claim_find(&self->pass, &self->at, &claim);
    if (r < 0)
        return r;
    if (directory && !(self->where.flags & ZONE_STORE) &&
        (pattern = globs_match(&rules->exclude, self->parent, root_size, name)))
        return conclude(self, "take that pattern out of exclude" APPLY,
                        text_format("it is excluded, by the pattern %s", pattern));
    if (self->where.flags & ZONE_SECRET && !(directory && zone_is_environment(self->at.fd)))
        return conclude(self, "list it in secrets.allow" APPLY,
                        text_format("its name is a secret's, by the pattern %s",
                                    zone_name_is_secret(rules, self->parent, root_size, name)));
    if (claim.value)
        return conclude(self, "remove that link" APPLY, strdup("a secret's name is a link to it"));
    if (permissions_private(&self->at.current, &self->at.info,
                            self->at.info.uid == rules->owner.uid))
        return conclude(self, "let others read it with chmod", strdup("its mode keeps it private"));
    if (target_is_closed(&self->pass, &self->at))
        r = conclude(self, "`isolation guard wait`, or `isolation apply`",
                     strdup("it is closed until the guard has looked at it"));
    else if (self->where.flags & ZONE_CONTROL)
        r = conclude(self, WORKSPACE,
                     strdup("the owner's tools execute or obey it, so it is read-only"));
    else
        r = conclude(self, "to close it, list it in secrets.names or exclude; " WORKSPACE,
                     strdup("it is in a shared tree, which is read-only"));
    return r < 0 ? r : content_explain(self);
}

static int place_explain(descent *self) {
    pass *shared = &self->pass;
    const char *top = pass_top_of(shared, self->path);
    const way *along = ways_find(shared, self->path);
    if (shared_exemption(shared->request.memory->shared, self->path))
        return conclude(self, "close the shared workspaces",
                        strdup("a shared jj workspace needs it"));
    if (top && self->at.info.uid == shared->ids.agent)
        return conclude(self, "inspect it, then delete it or chown it to yourself",
                        strdup("the agent owns it, which is an intrusion"));
    if (declared_secret(shared->request.policy, self->path))
        return conclude(self, "keep what the agent needs elsewhere",
                        strdup("the declaration or the catalog lists this path as a secret"));
    if (top && text_equal(top, self->path))
        return conclude(self, WORKSPACE, strdup("it is a root or share, which is read-only"));
    if (top)
        return entry_explain(self);
    if (along && along->fenced)
        return conclude(self, "list what the agent needs in share" APPLY,
                        strdup("the agent may only pass through it, to a root or share"));
    if (ways_close(shared, self->path))
        return conclude(self, "list what the agent needs in share" APPLY,
                        strdup("it is in the owner's home or beside a root, and not shared"));
    return conclude(self, "chmod or " ACL_EDIT_COMMAND "; to close it, list it in vault" APPLY,
                    strdup("it is outside the boundary, so its own permissions decide"));
}

static int zone_advance(descent *self) {
    const char *top = pass_top_of(&self->pass, self->path);
    bool directory = S_ISDIR(self->at.info.mode);
    if (!top)
        return 0;
    self->where.root_size = strlen(top);
    if (!text_equal(top, self->path))
        self->where.flags = zone_flags_of(&self->pass, &self->where, self->parent,
                                          path_name(self->path), directory);
    int git = directory ? zone_detect_git(self->at.fd) : 0;
    self->where.flags |= git > 0 ? ZONE_CONTROL | ZONE_STORE | ZONE_GIT_TOP : 0;
    return git < 0 ? git : 0;
}

// To the first `size` bytes of `whole`.
static int descent_step(descent *self, const char *whole, size_t size) {
    free(self->parent);
    self->parent = self->path;
    self->parent_rights = self->rights;
    self->parent_info = self->at.info;
    if (!(self->path = strndup(whole, size)))
        return -ENOMEM;
    auto_close int above = self->at.fd;
    target_init(&self->at, self->path, "",
                above < 0 ? walk_pin("/") : inode_pin(above, path_name(self->path)));
    inquiry_answer answer;
    int r = self->at.fd < 0 ? self->at.fd : inode_stat(self->at.fd, "", &self->at.info);
    if (r == 0 && S_ISLNK(self->at.info.mode))
        r = -ENOENT;
    if (r < 0 || (r = inquiry_ask(&self->pass.inquiry, self->at.fd,
                                  RIGHT_READ | RIGHT_WRITE | RIGHT_SEARCH, &answer)) < 0)
        return r;
    self->rights = answer.rights;
    self->blocked = whole[size] && !(answer.rights & RIGHT_SEARCH);
    return zone_advance(self);
}

static json_t *right_json(bool allowed, const char *decider) {
    return json_pack("{sb so}", "allowed", allowed, "decided_by", text_json(decider));
}

static json_t *descent_json(const descent *self, const char *path) {
    uid_t agent = self->pass.ids.agent;
    unsigned rights = self->blocked ? 0 : self->rights;
    bool sticks = self->parent_info.mode & S_ISVTX && self->parent_info.uid != agent &&
                  self->at.info.uid != agent;
    bool deletes = !self->blocked && self->parent_rights & RIGHT_WRITE && !sticks;
    bool applied = journal_state(self->pass.request.memory->journal).applied;
    auto_free char *entry =
        permissions_decider(&self->at.current, &self->at.info, &self->pass.agent);
    if (!entry)
        return NULL;
    return json_pack(
        "{so sb so so so so so so so}", "path", text_json(path), "applied", applied, "read",
        right_json(rights & RIGHT_READ, self->path), "write",
        right_json(rights & RIGHT_WRITE, self->path), "delete",
        right_json(deletes, self->blocked || !self->parent ? self->path : self->parent), "at",
        text_json(self->path), "entry", text_json(entry), "reason", text_json(self->reason),
        "change", text_json(self->change));
}

// Root can look anywhere, and must not tell the owner of what they cannot reach.
static int owner_reaches(const policy *rules, const char *path) {
    inquiry owner = {0};
    auto_free char *above = strdup(path);
    int r = above ? inquiry_begin(&owner, &rules->owner) : -ENOMEM;
    for (char *slash; r == 0 && (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        inquiry_answer answer;
        auto_close int fd = walk_pin(above);
        if ((r = fd < 0 ? fd : inquiry_ask(&owner, fd, RIGHT_SEARCH, &answer)) == 0 &&
            !answer.rights)
            r = -ENOENT;
    }
    inquiry_end(&owner);
    return r;
}

static int descent_run(descent *self, const char *path, json_t **out) {
    int r = descent_step(self, path, 1);
    for (size_t size = 1; r == 0 && path[size] && !self->blocked;) {
        size += 1 + strcspn(path + size + 1, "/");
        r = descent_step(self, path, size);
    }
    if (r < 0 || (r = target_load(&self->at)) < 0 || (r = place_explain(self)) < 0)
        return r;
    return (*out = descent_json(self, path)) ? 0 : -ENOMEM;
}

int explain_path(const pass_request *request, const char *path, json_t **out, failure *why) {
    auto_free char *canonical = realpath(path, NULL);
    int r = canonical         ? owner_reaches(request->policy, canonical)
            : errno == ENOMEM ? -ENOMEM
                              : -ENOENT;
    descent self = {.pass.request = *request, .at.fd = -1};
    self.pass.request.out = rows_new(false);
    if (r == 0 && !self.pass.request.out)
        r = -ENOMEM;
    why->text[0] = '\0';
    if (r == 0) {
        if ((r = pass_open(&self.pass, why)) == 0 && !self.pass.agent.name)
            r = failure_set(why, -ESRCH, "there is no agent yet; 'isolation apply' makes it");
        if (r == 0)
            r = descent_run(&self, canonical, out);
        pass_close(&self.pass);
    }
    if (r < 0 && !why->text[0])
        failure_describe(why, "cannot look at %s: %s", path, strerror(-r));
    rows_free(self.pass.request.out);
    fd_release(&self.at.fd);
    free(self.path);
    free(self.parent);
    free(self.reason);
    return r;
}
