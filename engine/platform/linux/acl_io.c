// POSIX ACLs to and from the kernel, through libacl.

#include <acl/libacl.h>
#include <sys/acl.h>
#include <sys/xattr.h>

#include "engine/base/cleanup.h"
#include "engine/platform/linux/fd_path.h"
#include "engine/platform/permissions.h"

_Static_assert(TAG_OWNER == ACL_USER_OBJ && TAG_USER == ACL_USER &&
                   TAG_OWNING_GROUP == ACL_GROUP_OBJ && TAG_GROUP == ACL_GROUP &&
                   TAG_MASK == ACL_MASK && TAG_OTHER == ACL_OTHER && MAY_READ == ACL_READ &&
                   MAY_WRITE == ACL_WRITE && MAY_EXECUTE == ACL_EXECUTE,
               "entries use libacl's values");

static void acl_release(acl_t *acl) {
    if (*acl)
        acl_free(*acl);
}

#define auto_acl __attribute__((cleanup(acl_release)))

static int entry_import(acl_entry_t from, permission_entry *to) {
    acl_tag_t tag;
    acl_permset_t rights;
    if (acl_get_tag_type(from, &tag) < 0 || acl_get_permset(from, &rights) < 0)
        return last_error();
    to->tag = (uint8_t)tag;
    for (acl_perm_t right = ACL_EXECUTE; right <= ACL_READ; right <<= 1)
        to->rights |= (uint16_t)(acl_get_perm(rights, right) == 1 ? right : 0);
    if (tag == ACL_USER || tag == ACL_GROUP) {
        id_t *id = acl_get_qualifier(from);
        if (!id)
            return last_error();
        to->id = *id;
        acl_free(id);
    }
    return 0;
}

// libacl hands entries out in canonical order.
static int list_import(acl_t acl, uint8_t list, permissions *out) {
    acl_entry_t entry;
    int more = acl_get_entry(acl, ACL_FIRST_ENTRY, &entry);
    for (; more == 1; more = acl_get_entry(acl, ACL_NEXT_ENTRY, &entry)) {
        if (out->count == PERMISSIONS_FOREIGN_MAX)
            return -E2BIG;
        out->entries[out->count] = (permission_entry){.list = list};
        int r = entry_import(entry, &out->entries[out->count++]);
        if (r < 0)
            return r;
    }
    return more < 0 ? last_error() : 0;
}

int permissions_read(int fd, const inode *info, permissions *out) {
    out->count = 0;
    auto_acl acl_t access = acl_get_fd(fd);
    if (!access && errno == EBADF) // a pinned inode
        access = acl_get_file(fd_path_of(fd).text, ACL_TYPE_ACCESS);
    bool supported = access || errno != ENOTSUP;
    if (!supported)
        access = acl_from_mode(info->mode);
    int r = access ? list_import(access, LIST_ACCESS, out) : last_error();
    if (r < 0 || !supported || !S_ISDIR(info->mode))
        return r;
    // libacl reads a default ACL only by path, and finding none that way is a quarter of a first
    // apply.
    if (fgetxattr(fd, "system.posix_acl_default", NULL, 0) < 0 && errno == ENODATA)
        return 0;
    auto_acl acl_t inherited = acl_get_file(fd_path_of(fd).text, ACL_TYPE_DEFAULT);
    return inherited ? list_import(inherited, LIST_DEFAULT, out) : last_error();
}

static int entry_export(const permission_entry *from, acl_t *acl) {
    acl_entry_t entry;
    acl_permset_t rights;
    id_t id = from->id;
    if (acl_create_entry(acl, &entry) < 0 || acl_set_tag_type(entry, from->tag) < 0 ||
        (from->tag & (TAG_USER | TAG_GROUP) && acl_set_qualifier(entry, &id) < 0) ||
        acl_get_permset(entry, &rights) < 0 || acl_add_perm(rights, from->rights) < 0)
        return last_error();
    return 0;
}

typedef struct {
    const permission_entry *entries;
    size_t count;
} span;

static span list_span(const permissions *self, unsigned list) {
    size_t split = 0;
    while (split < self->count && self->entries[split].list == LIST_ACCESS)
        split++;
    return list == LIST_ACCESS ? (span){self->entries, split}
                               : (span){self->entries + split, self->count - split};
}

static int list_write(int fd, unsigned list, span was, span is) {
    if (was.count == is.count &&
        memcmp(was.entries, is.entries, is.count * sizeof *is.entries) == 0)
        return 0;
    if (is.count == 0)
        return acl_delete_def_file(fd_path_of(fd).text) < 0 ? last_error() : 0;
    auto_acl acl_t acl = acl_init((int)is.count);
    int r = acl ? 0 : last_error();
    for (size_t i = 0; r == 0 && i < is.count; i++)
        r = entry_export(&is.entries[i], &acl);
    if (r < 0 || (list == LIST_ACCESS && acl_set_fd(fd, acl) == 0))
        return r;
    if (list == LIST_ACCESS && errno != EBADF)
        return last_error();
    acl_type_t type = list == LIST_ACCESS ? ACL_TYPE_ACCESS : ACL_TYPE_DEFAULT;
    return acl_set_file(fd_path_of(fd).text, type, acl) < 0 ? last_error() : 0;
}

int permissions_write(int fd, const permissions *before, const permissions *after) {
    // What is born in a directory is settled before the directory is opened.
    int r = list_write(fd, LIST_DEFAULT, list_span(before, LIST_DEFAULT),
                       list_span(after, LIST_DEFAULT));
    return r < 0 ? r
                 : list_write(fd, LIST_ACCESS, list_span(before, LIST_ACCESS),
                              list_span(after, LIST_ACCESS));
}
