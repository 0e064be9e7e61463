// Entries as `ls -le` writes them.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/permissions.h"

static const struct {
    uint32_t right;
    const char *on_file, *on_directory;
} words[] = {
    {MAY_READ, "read", "list"},
    {MAY_WRITE, "write", "add_file"},
    {MAY_EXECUTE, "execute", "search"},
    {MAY_DELETE, "delete", "delete"},
    {MAY_APPEND, "append", "add_subdirectory"},
    {MAY_DELETE_CHILD, NULL, "delete_child"},
    {MAY_WRITE_ATTRIBUTES, "writeattr", "writeattr"},
    {MAY_READ_EXTENDED, "readextattr", "readextattr"},
    {MAY_WRITE_EXTENDED, "writeextattr", "writeextattr"},
    {MAY_WRITE_SECURITY, "writesecurity", "writesecurity"},
    {MAY_CHOWN, "chown", "chown"},
};

static bool entry_binds(const permission_entry *entry, const account *agent) {
    if (entry->flags & ENTRY_NOT_HERE)
        return false;
    return entry->who.kind == PRINCIPAL_USER
               ? entry->who.id == agent->uid
               : entry->who.kind == PRINCIPAL_GROUP && account_in_group(agent, entry->who.id);
}

static int entry_describe(const permission_entry *entry, const inode *info, const account *agent,
                          buffer *out) {
    int r = entry->who.kind == PRINCIPAL_USER ? buffer_printf(out, "user:%s", agent->name)
                                              : buffer_printf(out, "group:%u", entry->who.id);
    if (r == 0)
        r = buffer_printf(out, "%s %s", entry->flags & ENTRY_INHERITED ? " inherited" : "",
                          (entry->flags & ENTRY_KIND) == ENTRY_DENY ? "deny" : "allow");
    char separator = ' ';
    for (size_t i = 0; r == 0 && i < COUNT_OF(words); i++) {
        const char *word = S_ISDIR(info->mode) ? words[i].on_directory : words[i].on_file;
        if (word && entry->rights & words[i].right) {
            r = buffer_printf(out, "%c%s", separator, word);
            separator = ',';
        }
    }
    return r;
}

// The first entry that binds the agent. Without one the mode decides.
char *permissions_decider(const permissions *self, const inode *info, const account *agent) {
    for (const permission_entry *each = self->entries; each < self->entries + self->count; each++) {
        if (!entry_binds(each, agent))
            continue;
        auto_buffer buffer text = {0};
        return entry_describe(each, info, agent, &text) < 0 ? NULL : pointer_take(&text.data);
    }
    return text_format("mode %04o, as %s", info->mode & 07777U,
                       info->uid == agent->uid              ? "its owner"
                       : account_in_group(agent, info->gid) ? "one of its group"
                                                            : "anyone");
}
