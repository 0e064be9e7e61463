// Which POSIX ACL entries an inode gets.
//
// The agent's named-user entry decides, since it is matched before any group. The shared group's
// entry gives its members the same, and also tells a file that was born closed (agent ---, group
// r-x) from one that we closed (both ---). The mask is the mode's group bits, so leaving it alone
// leaves the mode alone. With an empty mask the kernel skips the ACL and the agent counts as
// "other", so there the other bits must carry the refusal.

#include "engine/base/text.h"
#include "engine/platform/permissions.h"

enum {
    READ_AND_SEARCH = MAY_READ | MAY_EXECUTE,
    ABSENT = 8
};

static uint64_t entry_order(unsigned list, unsigned tag, uint32_t id) {
    return (uint64_t)list << 40 | (uint64_t)tag << 32 | id;
}

// Where the entry is, or would go.
static size_t entry_place(const permissions *self, unsigned list, unsigned tag, uint32_t id,
                          bool *present) {
    uint64_t wanted = entry_order(list, tag, id), order = 0;
    size_t at = 0;
    for (; at < self->count; at++) {
        const permission_entry *entry = &self->entries[at];
        if ((order = entry_order(entry->list, entry->tag, entry->id)) >= wanted)
            break;
    }
    *present = order == wanted;
    return at;
}

static unsigned rights_of(const permissions *self, unsigned list, unsigned tag, uint32_t id) {
    bool present;
    size_t at = entry_place(self, list, tag, id, &present);
    return present ? self->entries[at].rights : ABSENT;
}

// ABSENT removes the entry.
static void rights_set(permissions *self, unsigned list, unsigned tag, uint32_t id,
                       unsigned rights) {
    bool present;
    size_t at = entry_place(self, list, tag, id, &present);
    permission_entry *entry = &self->entries[at];
    if (present)
        memmove(entry, entry + 1, (--self->count - at) * sizeof *entry);
    if (rights == ABSENT)
        return;
    memmove(entry + 1, entry, (self->count++ - at) * sizeof *entry);
    *entry = (permission_entry){(uint8_t)list, (uint8_t)tag, (uint16_t)rights, id};
}

static unsigned mask_of(const permissions *self, unsigned list) {
    unsigned mask = rights_of(self, list, TAG_MASK, 0);
    return mask == ABSENT ? rights_of(self, list, TAG_OWNING_GROUP, 0) : mask;
}

static bool has_all(unsigned rights, unsigned needed) {
    return (rights & needed) == needed;
}

static unsigned rights_to_read(const inode *info) {
    return S_ISDIR(info->mode) ? READ_AND_SEARCH : MAY_READ;
}

static size_t named_count(const permissions *self, unsigned list) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        count += self->entries[i].list == list && self->entries[i].tag & (TAG_USER | TAG_GROUP);
    return count;
}

// Raises the mask without waking any entry that it held down.
static void mask_raise(permissions *self, unsigned needed) {
    unsigned mask = mask_of(self, LIST_ACCESS);
    if (has_all(mask, needed))
        return;
    for (size_t i = 0; i < self->count; i++) {
        permission_entry *entry = &self->entries[i];
        if (entry->list == LIST_ACCESS && entry->tag & (TAG_USER | TAG_OWNING_GROUP | TAG_GROUP))
            entry->rights &= (uint16_t)mask;
    }
    rights_set(self, LIST_ACCESS, TAG_MASK, 0, mask | needed);
}

static void agent_set(permissions *self, unsigned list, const boundary_ids *ids, unsigned rights) {
    unsigned mask = mask_of(self, list);
    rights_set(self, list, TAG_MASK, 0, mask);
    rights_set(self, list, TAG_USER, ids->agent, rights);
    if (mask == 0) {
        unsigned refused = rights == 0 ? ~0U : MAY_WRITE;
        rights_set(self, list, TAG_OTHER, 0, rights_of(self, list, TAG_OTHER, 0) & ~refused);
    }
}

static unsigned agent_rights(const permissions *self, const inode *info, const boundary_ids *ids,
                             access_goal goal) {
    unsigned now = rights_of(self, LIST_ACCESS, TAG_USER, ids->agent);
    switch (goal) {
    case GOAL_SHARED:
    case GOAL_OPENED:
        // An inherited entry has x on files too, where the mask makes it void.
        return now == READ_AND_SEARCH
                   ? now
                   : rights_to_read(info) | (mask_of(self, LIST_ACCESS) & MAY_EXECUTE);
    case GOAL_PASSAGE:
        return MAY_EXECUTE;
    case GOAL_UNWRITABLE:
        return (now == ABSENT ? rights_of(self, LIST_ACCESS, TAG_OTHER, 0) : now) & READ_AND_SEARCH;
    default:
        return 0;
    }
}

static void access_shape(permissions *self, const inode *info, const boundary_ids *ids,
                         access_goal goal) {
    bool owners = info->uid == ids->owner;
    unsigned other = rights_of(self, LIST_ACCESS, TAG_OTHER, 0);
    // On another's inode the owner lives on the other bits, so those cannot carry a refusal.
    bool needs_mask = !owners && other != 0 && mask_of(self, LIST_ACCESS) == 0;
    if (goal == GOAL_PASSAGE)
        mask_raise(self, MAY_EXECUTE);
    else if (goal == GOAL_OPENED || needs_mask)
        mask_raise(self, rights_to_read(info));
    unsigned rights = agent_rights(self, info, ids, goal);
    agent_set(self, LIST_ACCESS, ids, rights);

    // The owner is a member too, so on another's inode a group entry would cost them rights.
    if (owners && goal != GOAL_UNWRITABLE)
        rights_set(self, LIST_ACCESS, TAG_GROUP, ids->group,
                   goal == GOAL_HELD ? READ_AND_SEARCH : rights);
    else if (goal == GOAL_CLOSED)
        rights_set(self, LIST_ACCESS, TAG_GROUP, ids->group, ABSENT);
}

static bool default_follows(const permissions *self, mode_t umask) {
    return rights_of(self, LIST_DEFAULT, TAG_OWNER, 0) == (~umask >> 6 & 7) &&
           rights_of(self, LIST_DEFAULT, TAG_OWNING_GROUP, 0) == (~umask >> 3 & 7) &&
           rights_of(self, LIST_DEFAULT, TAG_OTHER, 0) == (~umask & 7);
}

// A default ACL replaces the umask, so one that we make says what the umask would have.
static void default_shape(permissions *self, const boundary_ids *ids, unsigned rights) {
    bool outdated = ids->former_umask != ids->umask && named_count(self, LIST_DEFAULT) == 2 &&
                    permissions_bequeath(self, ids) && default_follows(self, ids->former_umask);
    if (outdated || rights_of(self, LIST_DEFAULT, TAG_OWNER, 0) == ABSENT) {
        rights_set(self, LIST_DEFAULT, TAG_OWNER, 0, ~ids->umask >> 6 & 7);
        rights_set(self, LIST_DEFAULT, TAG_OWNING_GROUP, 0, ~ids->umask >> 3 & 7);
        rights_set(self, LIST_DEFAULT, TAG_MASK, 0, ABSENT);
        rights_set(self, LIST_DEFAULT, TAG_OTHER, 0, ~ids->umask & 7);
    }
    agent_set(self, LIST_DEFAULT, ids, rights);
    rights_set(self, LIST_DEFAULT, TAG_GROUP, ids->group, READ_AND_SEARCH);
}

static void list_strip(permissions *self, unsigned list, const boundary_ids *ids) {
    size_t count = self->count;
    rights_set(self, list, TAG_USER, ids->agent, ABSENT);
    rights_set(self, list, TAG_GROUP, ids->group, ABSENT);
    if (self->count == count || named_count(self, list) > 0)
        return;
    if (list == LIST_DEFAULT) {
        while (self->entries[self->count - 1].list == LIST_DEFAULT)
            self->count--;
        return;
    }
    // A chmod since then moved only the mask. The group follows it as far as everyone may go.
    unsigned group =
        rights_of(self, list, TAG_OWNING_GROUP, 0) | rights_of(self, list, TAG_OTHER, 0);
    rights_set(self, list, TAG_OWNING_GROUP, 0, mask_of(self, list) & group);
    rights_set(self, list, TAG_MASK, 0, ABSENT);
}

void permissions_shape(permissions *self, const inode *info, const boundary_ids *ids,
                       access_goal goal, birth_goal birth) {
    if (goal != GOAL_KEEP)
        access_shape(self, info, ids, goal);
    if (!S_ISDIR(info->mode) || birth == BIRTH_KEEP)
        return;
    if (birth == BIRTH_PLAIN)
        list_strip(self, LIST_DEFAULT, ids);
    else
        default_shape(self, ids, birth == BIRTH_READABLE ? READ_AND_SEARCH : 0);
}

void permissions_strip(permissions *self, const boundary_ids *ids) {
    list_strip(self, LIST_ACCESS, ids);
    list_strip(self, LIST_DEFAULT, ids);
}

stance permissions_stance(const permissions *self, const boundary_ids *ids) {
    unsigned agent = rights_of(self, LIST_ACCESS, TAG_USER, ids->agent);
    if (agent != 0)
        return agent == ABSENT ? STANCE_UNMARKED : STANCE_OPEN;
    return rights_of(self, LIST_ACCESS, TAG_GROUP, ids->group) & MAY_READ ? STANCE_HELD
                                                                          : STANCE_SEALED;
}

bool permissions_bequeath(const permissions *self, const boundary_ids *ids) {
    return rights_of(self, LIST_DEFAULT, TAG_USER, ids->agent) != ABSENT;
}

bool permissions_private(const permissions *self, const inode *info, bool trust_group) {
    unsigned needed = rights_to_read(info), mask = mask_of(self, LIST_ACCESS);
    if (mask != 0 && !has_all(mask, needed))
        return true;
    if (has_all(rights_of(self, LIST_ACCESS, TAG_OTHER, 0), needed))
        return false;
    return !trust_group ||
           !has_all(rights_of(self, LIST_ACCESS, TAG_OWNING_GROUP, 0) & mask, needed);
}

bool permissions_lag(const permissions *before, const permissions *after, const boundary_ids *ids) {
    if (before->count != after->count)
        return false;
    for (size_t i = 0; i < before->count; i++) {
        const permission_entry *was = &before->entries[i], *is = &after->entries[i];
        if (was->list != is->list || was->tag != is->tag || was->id != is->id)
            return false;
        bool agents = is->tag == TAG_USER && is->id == ids->agent;
        bool groups = is->tag == TAG_GROUP && is->id == ids->group;
        if (agents   ? !has_all(is->rights, was->rights)
            : groups ? was->rights & MAY_WRITE
                     : was->rights != is->rights)
            return false;
    }
    return true;
}

static const char *rights_text(unsigned rights) {
    static const char *const words[] = {"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"};
    return words[rights & 7];
}

// In the order of acl(5)'s access check.
char *permissions_decider(const permissions *self, const inode *info, const account *agent) {
    unsigned mask = mask_of(self, LIST_ACCESS),
             rights = rights_of(self, LIST_ACCESS, TAG_USER, agent->uid);
    if (info->uid == agent->uid)
        return text_format("user::%s", rights_text(rights_of(self, LIST_ACCESS, TAG_OWNER, 0)));
    if (mask != 0 && rights != ABSENT)
        return text_format("user:%s:%s, under mask::%s", agent->name, rights_text(rights),
                           rights_text(mask));
    if (account_in_group(agent, info->gid))
        return text_format("group::%s",
                           rights_text(rights_of(self, LIST_ACCESS, TAG_OWNING_GROUP, 0) & mask));
    for (size_t i = 0; mask != 0 && i < agent->group_count; i++) {
        if ((rights = rights_of(self, LIST_ACCESS, TAG_GROUP, agent->groups[i])) != ABSENT)
            return text_format("group:%u:%s, under mask::%s", agent->groups[i], rights_text(rights),
                               rights_text(mask));
    }
    return text_format("other::%s", rights_text(rights_of(self, LIST_ACCESS, TAG_OTHER, 0)));
}
