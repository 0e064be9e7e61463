#include "engine/shared/exemptions.h"

#include "engine/base/text.h"
#include "engine/shared/surface.h"

static int path_add(strings *list, const char *path) {
    return !path || strings_contain(list, path) ? 0 : strings_add(list, path);
}

int exempt_set_add(exempt_set *self, const char *git_dir, const char *store,
                   const char *workspace) {
    int r = path_add(&self->git_dirs, git_dir);
    if (r < 0 || (r = path_add(&self->stores, store)) < 0)
        return r;
    return path_add(&self->workspaces, workspace);
}

void exempt_set_clear(exempt_set *self) {
    strings_clear(&self->git_dirs);
    strings_clear(&self->stores);
    strings_clear(&self->workspaces);
}

static bool surfaces_hold(const strings *tops, const char *path, bool jj) {
    strings_foreach(top, tops) {
        const char *below = path_below(path, top);
        if (below && place_is_named(below, jj))
            return true;
    }
    return false;
}

// The walk still looks into each directory that is made on a surface.
static exemption set_find(const exempt_set *self, const char *path) {
    if (surfaces_hold(&self->git_dirs, path, false) || surfaces_hold(&self->stores, path, true))
        return EXEMPT_SELF;
    return strings_contain(&self->workspaces, path) ? EXEMPT_TREE : EXEMPT_NOT;
}

void exemptions_swap(exemptions *self, exempt_set *which, exempt_set *other) {
    pthread_rwlock_wrlock(&self->lock);
    exempt_set former = *which;
    *which = *other;
    *other = former;
    self->any = self->shared.stores.count + self->shared.workspaces.count > 0;
    pthread_rwlock_unlock(&self->lock);
}

int exemptions_foresee(exemptions *self, const char *git_dir, const char *store,
                       const char *workspace) {
    pthread_rwlock_wrlock(&self->lock);
    int r = exempt_set_add(&self->foreseen, git_dir, store, workspace);
    pthread_rwlock_unlock(&self->lock);
    return r;
}

int exemptions_foreseen_stores(exemptions *self, strings *out) {
    int r = 0;
    pthread_rwlock_rdlock(&self->lock);
    for (size_t i = 0; r == 0 && i < self->foreseen.stores.count; i++)
        r = strings_add(out, self->foreseen.stores.items[i]);
    pthread_rwlock_unlock(&self->lock);
    return r;
}

exemption exemptions_find(exemptions *self, const char *path, bool with_foreseen) {
    if (!self->any && !with_foreseen)
        return EXEMPT_NOT;
    pthread_rwlock_rdlock(&self->lock);
    exemption found = set_find(&self->shared, path);
    if (found == EXEMPT_NOT && with_foreseen)
        found = set_find(&self->foreseen, path);
    pthread_rwlock_unlock(&self->lock);
    return found;
}
