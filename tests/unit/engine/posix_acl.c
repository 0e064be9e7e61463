// The entries that we choose, against a model of acl(5)'s access check.

#include "engine/platform/permissions.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

enum {
    OWNER = 1000,
    BOB = 1001,
    AGENT = 1002,
    STAFF = 50,
    SHARED = 1002,
    ROUNDS = 50000
};

static const boundary_ids ids = {OWNER, AGENT, SHARED, 022, 022};

static void entry_add(permissions *acl, unsigned tag, unsigned id, unsigned rights) {
    acl->entries[acl->count++] = (permission_entry){LIST_ACCESS, tag, rights, id};
}

static int rights_find(const permissions *acl, unsigned tag, unsigned id) {
    for (const permission_entry *each = acl->entries; each < acl->entries + acl->count; each++) {
        if (each->list == LIST_ACCESS && each->tag == tag && each->id == id)
            return each->rights;
    }
    return -1;
}

static int group_bits(const permissions *acl) {
    int mask = rights_find(acl, TAG_MASK, 0);
    return mask < 0 ? rights_find(acl, TAG_OWNING_GROUP, 0) : mask;
}

// For a user who does not own it, and is in the owning group or in none.
static int rights_granted(const permissions *acl, unsigned uid, bool in_group) {
    int named = rights_find(acl, TAG_USER, uid);
    if (group_bits(acl) != 0 && named >= 0)
        return named & group_bits(acl);
    return in_group ? rights_find(acl, TAG_OWNING_GROUP, 0) & group_bits(acl)
                    : rights_find(acl, TAG_OTHER, 0);
}

static void random_inode(uint64_t *seed, permissions *acl, inode *info) {
    bool extended = random_below(seed, 2);
    acl->count = 0;
    entry_add(acl, TAG_OWNER, 0, random_below(seed, 8));
    if (extended)
        entry_add(acl, TAG_USER, BOB, random_below(seed, 8));
    if (extended && random_below(seed, 2))
        entry_add(acl, TAG_USER, AGENT, random_below(seed, 8));
    entry_add(acl, TAG_OWNING_GROUP, 0, random_below(seed, 8));
    if (extended)
        entry_add(acl, TAG_MASK, 0, random_below(seed, 8));
    entry_add(acl, TAG_OTHER, 0, random_below(seed, 8));
    *info = (inode){.uid = random_below(seed, 4) ? OWNER : 0,
                    .gid = STAFF,
                    .mode = random_below(seed, 2) ? S_IFDIR : S_IFREG};
}

static const char *shape_fault(const permissions *before, const inode *info, access_goal goal) {
    permissions after, again;
    permissions_copy(&after, before);
    permissions_shape(&after, info, &ids, goal, BIRTH_CLOSED);
    permissions_copy(&again, &after);
    permissions_shape(&again, info, &ids, goal, BIRTH_CLOSED);
    if (!permissions_equal(&after, &again))
        return "a second shaping changed it";
    for (int in_group = 0; in_group < 2; in_group++) {
        int agent = rights_granted(&after, AGENT, in_group);
        if (agent & MAY_WRITE || (goal >= GOAL_HELD && agent))
            return "the agent has too much";
        if (rights_granted(&after, BOB, in_group) & ~rights_granted(before, BOB, in_group) ||
            rights_granted(&after, 1234, in_group) & ~rights_granted(before, 1234, in_group))
            return "somebody else gained a right";
    }
    if (goal == GOAL_SHARED && !permissions_private(before, info, true) &&
        !(rights_granted(&after, AGENT, false) & MAY_READ))
        return "the agent cannot read what is shared";
    if (goal > GOAL_PASSAGE && info->uid == OWNER && group_bits(&after) != group_bits(before))
        return "the mode's group bits changed";
    return NULL;
}

START_TEST(shaping_refuses_the_agent_and_widens_for_nobody) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < ROUNDS; round++) {
        permissions acl;
        inode info;
        random_inode(&seed, &acl, &info);
        const char *fault = shape_fault(&acl, &info, (access_goal)_i);
        if (fault)
            ck_abort_msg("round %d: %s", round, fault);
    }
}
END_TEST

static permissions from_mode(mode_t mode) {
    permissions acl = {0};
    entry_add(&acl, TAG_OWNER, 0, mode >> 6 & 7);
    entry_add(&acl, TAG_OWNING_GROUP, 0, mode >> 3 & 7);
    entry_add(&acl, TAG_OTHER, 0, mode & 7);
    return acl;
}

// These need no record in the journal.
START_TEST(stripping_undoes_the_usual_modes) {
    static const mode_t modes[] = {0644, 0755, 0600, 0700, 0664, 0444, 0640, 0777};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        permissions before = from_mode(modes[i]), acl = before;
        permissions_shape(&acl, &(inode){.uid = OWNER, .mode = S_IFDIR}, &ids, (access_goal)_i,
                          BIRTH_READABLE);
        ck_assert(!permissions_equal(&acl, &before));
        permissions_strip(&acl, &ids);
        ck_assert_msg(permissions_equal(&acl, &before), "%o", modes[i]);
    }
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, shaping_refuses_the_agent_and_widens_for_nobody, GOAL_SHARED,
                        GOAL_CLOSED + 1);
    tcase_add_loop_test(tests, stripping_undoes_the_usual_modes, GOAL_SHARED, GOAL_CLOSED + 1);
}
