// A file can be a secret through another of its names, a link to it, or the declaration.

#include "engine/pass/claims.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static mark_key inode_key(marks *claims, const inode *info) {
    // The leading 0 keeps these apart from paths.
    const uint64_t identity[] = {0, info->device, info->number, (uint64_t)info->born};
    return marks_key(claims, identity, sizeof identity);
}

static int claim(const pass *self, mark_key key, claim_kind kind) {
    return marks_set(self->request.memory->claims, key, (mark){kind, .fresh = self->whole});
}

int claim_inode(const pass *self, const inode *info) {
    return claim(self, inode_key(self->request.memory->claims, info), CLAIM_MET);
}

int claim_path(const pass *self, const char *path, claim_kind kind) {
    return claim(self, marks_key(self->request.memory->claims, path, strlen(path)), kind);
}

int claim_find(const pass *self, const target *found, mark *out) {
    marks *claims = self->request.memory->claims;
    auto_free char *path = path_join(found->directory, found->name);
    if (!path)
        return -ENOMEM;
    *out = marks_get(claims, marks_key(claims, path, strlen(path)));
    if (!out->fresh && !S_ISDIR(found->info.mode) && found->info.links > 1) {
        mark by_inode = marks_get(claims, inode_key(claims, &found->info));
        *out = by_inode.value ? by_inode : *out;
    }
    return 0;
}

int claim_rule(pass *self, const target *found) {
    mark claim;
    int r = claim_find(self, found, &claim);
    if (r < 0)
        return r;
    stance now = permissions_stance(&found->current, &self->ids);
    bool linked = !S_ISDIR(found->info.mode) && found->info.links > 1;
    if (!self->whole || claim.value == CLAIM_RESERVED)
        return claim.value || (now == STANCE_SEALED && linked) ? CLAIM_SECRET : CLAIM_NONE;
    if (claim.fresh)
        return CLAIM_ELSEWHERE;
    // The name that makes it a secret may lie further on, so what is closed opens only at the end.
    if (self->claims_known ||
        !(claim.value || now == STANCE_SEALED || (now == STANCE_HELD && linked)))
        return CLAIM_NONE;
    r = pass_revisit(self, found->directory, found->name);
    return r < 0 ? r : CLAIM_ELSEWHERE;
}
