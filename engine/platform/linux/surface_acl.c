// The owner is named in each default ACL, since a session that began before the first apply is not
// yet in the shared group. In jj's directories the owning group gets nothing, or widening a file
// would open it to that group too; stripping then gives jj's own 0600 back.

#include "engine/platform/surface_acl.h"

#include <stdlib.h>

enum {
    MAY_ALL = MAY_READ | MAY_WRITE | MAY_EXECUTE
};

static int entry_compare(const void *left, const void *right) {
    const permission_entry *a = left, *b = right;
    return a->list != b->list ? a->list - b->list
           : a->tag != b->tag ? a->tag - b->tag
                              : (a->id > b->id) - (a->id < b->id);
}

static permission_entry *entry_find(const permissions *self, uint8_t list, uint8_t tag,
                                    uint32_t id) {
    return bsearch(&(permission_entry){list, tag, 0, id}, self->entries, self->count,
                   sizeof *self->entries, entry_compare);
}

// Added without rights if it is absent.
static permission_entry *entry_get(permissions *self, uint8_t list, uint8_t tag, uint32_t id) {
    if (!entry_find(self, list, tag, id)) {
        self->entries[self->count++] = (permission_entry){list, tag, 0, id};
        qsort(self->entries, self->count, sizeof *self->entries, entry_compare);
    }
    return entry_find(self, list, tag, id);
}

// Gives one entry more rights, and wakes no other that the mask held down.
static void entry_grant(permissions *self, uint8_t list, uint8_t tag, uint32_t id,
                        uint16_t rights) {
    const permission_entry *found = entry_find(self, list, TAG_MASK, 0);
    uint16_t mask = (found ? found : entry_get(self, list, TAG_OWNING_GROUP, 0))->rights;
    for (permission_entry *each = self->entries; each < self->entries + self->count; each++) {
        if (rights & ~mask && each->list == list &&
            each->tag & (TAG_USER | TAG_OWNING_GROUP | TAG_GROUP))
            each->rights &= mask;
    }
    entry_get(self, list, TAG_MASK, 0)->rights = mask | rights;
    entry_get(self, list, tag, id)->rights |= rights;
}

void surface_acl_open(permissions *self, const inode *info, const boundary_ids *ids,
                      surface_birth birth) {
    permissions_shape(self, info, ids, GOAL_OPENED, BIRTH_READABLE);
    entry_grant(self, LIST_ACCESS, TAG_USER, ids->agent, MAY_ALL);
    entry_grant(self, LIST_DEFAULT, TAG_USER, ids->owner,
                birth == BORN_READABLE ? MAY_READ | MAY_EXECUTE : MAY_ALL);
    entry_get(self, LIST_DEFAULT, TAG_USER, ids->agent)->rights =
        birth == BORN_WRITABLE ? MAY_ALL : MAY_READ | MAY_EXECUTE;
    entry_get(self, LIST_DEFAULT, TAG_GROUP, ids->group)->rights = MAY_READ | MAY_EXECUTE;
    if (birth == BORN_WRITABLE)
        entry_get(self, LIST_DEFAULT, TAG_OWNING_GROUP, 0)->rights = 0;
}

void surface_acl_shut(permissions *self, const boundary_ids *ids) {
    permission_entry *agent = entry_find(self, LIST_ACCESS, TAG_USER, ids->agent);
    if (agent)
        agent->rights &= MAY_READ | MAY_EXECUTE;
}

void surface_acl_widen(permissions *self, const inode *info, const boundary_ids *ids) {
    entry_grant(self, LIST_ACCESS, TAG_USER, info->uid == ids->agent ? ids->owner : ids->agent,
                MAY_READ);
}

void surface_acl_publish(permissions *self, const inode *info, const boundary_ids *ids,
                         bool published) {
    if (published) {
        entry_grant(self, LIST_ACCESS, TAG_OWNING_GROUP, 0, MAY_READ);
        permissions_shape(self, info, ids, GOAL_SHARED, BIRTH_KEEP);
    } else {
        entry_get(self, LIST_ACCESS, TAG_OWNING_GROUP, 0)->rights = 0;
        permissions_strip(self, ids);
    }
}

bool surface_acl_marks(const permissions *self, const boundary_ids *ids) {
    return entry_find(self, LIST_ACCESS, TAG_USER, ids->owner) ||
           entry_find(self, LIST_DEFAULT, TAG_USER, ids->owner);
}

void surface_acl_strip(permissions *self, const boundary_ids *ids) {
    // A list loses its mask only along with an entry of the boundary's, which may be gone already.
    for (uint8_t list = LIST_ACCESS; list <= (uint8_t)LIST_DEFAULT; list++) {
        if (entry_find(self, list, TAG_USER, ids->owner))
            (void)entry_get(self, list, TAG_USER, ids->agent);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->entries[i].tag != TAG_USER || self->entries[i].id != ids->owner)
            self->entries[kept++] = self->entries[i];
    }
    self->count = kept;
    permissions_strip(self, ids);
}
