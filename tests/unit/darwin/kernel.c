#include "tests/unit/darwin/kernel.h"

static bool mode_allows(const inode *info, gid_t gid, uint32_t right) {
    unsigned bits = info->gid == gid ? (unsigned)info->mode >> 3 : info->mode;
    if (right & (MAY_WRITE_SECURITY | MAY_CHOWN | MAY_DELETE))
        return false;
    return bits & (right & MAY_LOOK ? 4U : right & MAY_EXECUTE ? 1U : 2U);
}

bool kernel_allows(const node *file, uid_t uid, gid_t gid, uint32_t right) {
    for (size_t i = 0; i < file->acl.count; i++) {
        const permission_entry *entry = &file->acl.entries[i];
        // An unknown principal stands for everyone.
        bool applies = entry->who.kind == PRINCIPAL_UNKNOWN ||
                       entry->who.id == (entry->who.kind == PRINCIPAL_USER ? uid : gid);
        if (applies && !(entry->flags & ENTRY_NOT_HERE) && entry->rights & right)
            return (entry->flags & ENTRY_KIND) == ENTRY_ALLOW;
    }
    return mode_allows(&file->info, gid, right);
}

node kernel_create(const node *directory, mode_t mode) {
    node made = {directory->info, {0}};
    made.info.mode = mode;
    for (size_t i = 0; i < directory->acl.count; i++) {
        permission_entry entry = directory->acl.entries[i];
        if (!(entry.flags & (S_ISDIR(mode) ? ENTRY_TO_DIRECTORIES : ENTRY_TO_FILES)))
            continue;
        bool last = !S_ISDIR(mode) || entry.flags & ENTRY_ONE_LEVEL;
        entry.flags &= last ? ENTRY_KIND : ~(uint32_t)ENTRY_NOT_HERE;
        entry.flags |= ENTRY_INHERITED;
        made.acl.entries[made.acl.count++] = entry;
    }
    return made;
}
