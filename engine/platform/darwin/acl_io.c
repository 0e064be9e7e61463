// Extended ACLs to and from the kernel, as the attribute ATTR_CMN_EXTENDED_SECURITY. Unlike acl(3),
// that keeps every bit of another's entry, and tells having no ACL from a failure.

#include <sys/acl.h>

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/pin.h"
#include "engine/platform/darwin/principal.h"
#include "engine/platform/permissions.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), "the kernel's value")
SAME(ENTRY_ALLOW, KAUTH_ACE_PERMIT);
SAME(ENTRY_DENY, KAUTH_ACE_DENY);
SAME(ENTRY_KIND, KAUTH_ACE_KINDMASK);
SAME(ENTRY_INHERITED, KAUTH_ACE_INHERITED);
SAME(ENTRY_TO_FILES, KAUTH_ACE_FILE_INHERIT);
SAME(ENTRY_TO_DIRECTORIES, KAUTH_ACE_DIRECTORY_INHERIT);
SAME(ENTRY_ONE_LEVEL, KAUTH_ACE_LIMIT_INHERIT);
SAME(ENTRY_NOT_HERE, KAUTH_ACE_ONLY_INHERIT);
SAME(MAY_READ, ACL_READ_DATA);
SAME(MAY_WRITE, ACL_WRITE_DATA);
SAME(MAY_EXECUTE, ACL_EXECUTE);
SAME(MAY_DELETE, ACL_DELETE);
SAME(MAY_APPEND, ACL_APPEND_DATA);
SAME(MAY_DELETE_CHILD, ACL_DELETE_CHILD);
SAME(MAY_WRITE_ATTRIBUTES, ACL_WRITE_ATTRIBUTES);
SAME(MAY_READ_EXTENDED, ACL_READ_EXTATTRIBUTES);
SAME(MAY_WRITE_EXTENDED, ACL_WRITE_EXTATTRIBUTES);
SAME(MAY_WRITE_SECURITY, ACL_WRITE_SECURITY);
SAME(MAY_CHOWN, ACL_CHANGE_OWNER);
SAME(MAY_GENERIC_ALL, KAUTH_ACE_GENERIC_ALL);
SAME(MAY_GENERIC_WRITE, KAUTH_ACE_GENERIC_WRITE);

// struct kauth_filesec, with room for its entries.
typedef struct {
    uint32_t magic;
    guid_t owner, group;
    uint32_t count, flags;
    struct kauth_ace entries[KAUTH_ACL_MAX_ENTRIES];
} security;
SAME(offsetof(security, entries), KAUTH_FILESEC_SIZE(0));

// The kernel gives all of it, and takes it from `reference` on.
typedef struct {
    uint32_t size;
    attrreference_t reference;
    security value;
} parcel;

static size_t security_size(size_t count) {
    return offsetof(security, entries) + count * sizeof(struct kauth_ace);
}

static int parcel_fetch(int fd, parcel *out) {
    security *value = &out->value;
    int r = pin_attribute_get(fd, ATTR_CMN_EXTENDED_SECURITY, out, sizeof *out);
    // EINVAL: the file system does not keep the attribute.
    if (r == -EINVAL || r == -ENOTSUP || (r == 0 && out->reference.attr_length == 0)) {
        value->count = value->flags = 0;
        return 0;
    }
    if (r < 0)
        return r;
    if (out->reference.attr_dataoffset != sizeof out->reference ||
        value->magic != KAUTH_FILESEC_MAGIC)
        return -EBADMSG;
    if (value->count == KAUTH_FILESEC_NOACL)
        value->count = 0;
    if (value->count > PERMISSIONS_FOREIGN_MAX)
        return -E2BIG;
    return out->reference.attr_length < security_size(value->count) ? -EBADMSG : 0;
}

int permissions_read(int fd, const inode *info, permissions *out) {
    (void)info;
    parcel found;
    int r = parcel_fetch(fd, &found);
    for (out->count = 0; r == 0 && out->count < found.value.count; out->count++) {
        const struct kauth_ace *from = &found.value.entries[out->count];
        permission_entry *to = &out->entries[out->count];
        to->flags = from->ace_flags;
        to->rights = from->ace_rights;
        r = principal_from_uuid(from->ace_applicable.g_guid, &to->who);
    }
    return r;
}

int permissions_write(int fd, const permissions *before, const permissions *after) {
    if (permissions_equal(before, after))
        return 0;
    if (after->count > KAUTH_ACL_MAX_ENTRIES)
        return -E2BIG;
    parcel out;
    int r = parcel_fetch(fd, &out); // for the flags of the list as a whole, which stay
    if (r < 0)
        return r;
    uint32_t flags = out.value.flags;
    // An empty list is not the same as none.
    bool none = after->count == 0 && !(flags & KAUTH_ACL_NO_INHERIT);
    out.value = (security){.magic = KAUTH_FILESEC_MAGIC,
                           .count = none ? KAUTH_FILESEC_NOACL : (uint32_t)after->count,
                           .flags = flags};
    for (size_t i = 0; i < after->count; i++) {
        struct kauth_ace *to = &out.value.entries[i];
        to->ace_flags = after->entries[i].flags;
        to->ace_rights = after->entries[i].rights;
        if ((r = principal_to_uuid(&after->entries[i].who, to->ace_applicable.g_guid)) < 0)
            return r;
    }
    size_t size = security_size(after->count);
    out.reference = (attrreference_t){sizeof out.reference, (uint32_t)size};
    r = pin_attribute_set(fd, ATTR_CMN_EXTENDED_SECURITY, &out.reference,
                          sizeof out.reference + size);
    return r == -EINVAL ? -ENOTSUP : r;
}
