// The entries of a write surface.

#include "engine/platform/surface_acl.h"

#include "tests/unit/random.h"
#include "tests/unit/suite.h"

enum {
    OWNER = 1000,
    BOB = 1001,
    AGENT = 1002,
    SHARED = 1002
};

static const boundary_ids ids = {OWNER, AGENT, SHARED, 022, 022};

static unsigned rights_of(const permissions *acl, unsigned tag, unsigned id, unsigned otherwise) {
    for (const permission_entry *each = acl->entries; each < acl->entries + acl->count; each++) {
        if (each->list == LIST_ACCESS && each->tag == tag && each->id == id)
            return each->rights;
    }
    return otherwise;
}

static unsigned effective(const permissions *acl, unsigned tag, unsigned id) {
    return rights_of(acl, tag, id, 0) & rights_of(acl, TAG_MASK, 0, 7);
}

static void entry_add(permissions *acl, unsigned tag, unsigned id, unsigned rights) {
    acl->entries[acl->count++] = (permission_entry){LIST_ACCESS, tag, rights, id};
}

static void acl_with_bob(uint64_t *seed, permissions *acl) {
    acl->count = 0;
    entry_add(acl, TAG_OWNER, 0, 7);
    entry_add(acl, TAG_USER, BOB, random_below(seed, 8));
    entry_add(acl, TAG_OWNING_GROUP, 0, random_below(seed, 8));
    entry_add(acl, TAG_MASK, 0, random_below(seed, 8));
    entry_add(acl, TAG_OTHER, 0, random_below(seed, 8));
}

static void assert_nobody_else_gains(const permissions *before, const permissions *after) {
    ck_assert_uint_eq(effective(after, TAG_USER, BOB), effective(before, TAG_USER, BOB));
    ck_assert_uint_eq(effective(after, TAG_OWNING_GROUP, 0),
                      effective(before, TAG_OWNING_GROUP, 0));
    ck_assert_uint_eq(rights_of(after, TAG_OTHER, 0, 0), rights_of(before, TAG_OTHER, 0, 0));
}

START_TEST(opening_is_for_the_agent_alone_and_settles_at_once) {
    const inode info = {.uid = OWNER, .mode = S_IFDIR};
    uint64_t seed = 4;
    for (int round = 0; round < 2000; round++) {
        permissions before, opened, again;
        acl_with_bob(&seed, &before);
        permissions_copy(&opened, &before);
        surface_acl_open(&opened, &info, &ids, _i);
        ck_assert_uint_eq(effective(&opened, TAG_USER, AGENT), 7);
        assert_nobody_else_gains(&before, &opened);

        permissions_copy(&again, &opened);
        surface_acl_shut(&again, &ids);
        ck_assert_uint_eq(effective(&again, TAG_USER, AGENT), MAY_READ | MAY_EXECUTE);
        surface_acl_open(&again, &info, &ids, _i);
        ck_assert(permissions_equal(&again, &opened));
    }
}
END_TEST

START_TEST(widening_is_for_the_other_of_the_two) {
    const inode info = {.uid = _i ? AGENT : OWNER, .mode = S_IFREG};
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        permissions before, after;
        acl_with_bob(&seed, &before);
        permissions_copy(&after, &before);
        surface_acl_widen(&after, &info, &ids);
        ck_assert_uint_eq(effective(&after, TAG_USER, _i ? OWNER : AGENT), MAY_READ);
        assert_nobody_else_gains(&before, &after);
    }
}
END_TEST

START_TEST(a_private_file_is_private_again) {
    const inode info = {.uid = OWNER, .mode = S_IFREG | 0600};
    permissions before = {0}, after;
    entry_add(&before, TAG_OWNER, 0, 6);
    entry_add(&before, TAG_OWNING_GROUP, 0, 0);
    entry_add(&before, TAG_OTHER, 0, 0);
    permissions_copy(&after, &before);
    surface_acl_widen(&after, &info, &ids);
    surface_acl_strip(&after, &ids);
    ck_assert(permissions_equal(&after, &before));

    surface_acl_publish(&after, &info, &ids, true);
    ck_assert(!permissions_private(&after, &info, true));
    surface_acl_publish(&after, &info, &ids, false);
    ck_assert(permissions_equal(&after, &before));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_loop_test(tests, opening_is_for_the_agent_alone_and_settles_at_once, BORN_READABLE,
                        BORN_WRITABLE + 1);
    tcase_add_loop_test(tests, widening_is_for_the_other_of_the_two, 0, 2);
    tcase_add_test(tests, a_private_file_is_private_again);
}
