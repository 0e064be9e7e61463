#include "engine/base/cleanup.h"
#include "engine/platform/darwin/acl_shape.h"
#include "tests/unit/darwin/kernel.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

enum {
    OWNER = 501,
    AGENT = 499,
    MEMBER = 502,
    STAFF = 20,
    SHARED = 600
};

static const boundary_ids ids = {OWNER, AGENT, SHARED, 022, 022};
static const principal everyone = {PRINCIPAL_UNKNOWN, 0, {0xAB, 0xCD}};

static node node_of(mode_t mode) {
    return (node){{.uid = OWNER, .gid = STAFF, .mode = mode, .links = 1}, {0}};
}

// Whether that changed it.
static bool shape(node *file, access_goal goal, birth_goal birth) {
    permissions before = file->acl;
    permissions_shape(&file->acl, &file->info, &ids, goal, birth);
    return !permissions_equal(&before, &file->acl);
}

static uint32_t rights_of(const node *file, uid_t uid) {
    uint32_t rights = 0;
    for (uint32_t right = 1; right <= MAY_CHOWN; right <<= 1) {
        if (right & (MAY_LOOK | MAY_EXECUTE | MAY_CHANGE) &&
            kernel_allows(file, uid, SHARED, right))
            rights |= right;
    }
    return rights;
}

static void entry_check(const node *file, size_t at, uint32_t id, uint32_t flags, uint32_t rights) {
    ck_assert_uint_lt(at, file->acl.count);
    ck_assert_uint_eq(file->acl.entries[at].who.id, id);
    ck_assert_uint_eq(file->acl.entries[at].flags, flags);
    ck_assert_uint_eq(file->acl.entries[at].rights & rights, rights);
}

START_TEST(a_git_dir_has_two_denies_and_then_the_group) {
    const uint32_t handed_on = ENTRY_TO_FILES | ENTRY_TO_DIRECTORIES | ENTRY_NOT_HERE;
    node git = node_of(S_IFDIR | 0755);
    shape(&git, GOAL_SHARED, BIRTH_READABLE);
    entry_check(&git, 0, AGENT, ENTRY_DENY, MAY_WRITE | MAY_APPEND | MAY_DELETE_CHILD | MAY_DELETE);
    entry_check(&git, 1, AGENT, ENTRY_DENY | handed_on,
                MAY_WRITE | MAY_APPEND | MAY_DELETE | MAY_WRITE_ATTRIBUTES | MAY_WRITE_EXTENDED |
                    MAY_WRITE_SECURITY | MAY_CHOWN);
    entry_check(&git, 2, SHARED, ENTRY_ALLOW, MAY_READ | MAY_EXECUTE);
    entry_check(&git, 3, SHARED, ENTRY_ALLOW | handed_on, MAY_READ);
    ck_assert_uint_eq(git.acl.count, 5);
}
END_TEST

START_TEST(what_is_born_in_a_store_is_readable_and_needs_no_change) {
    node git = node_of(S_IFDIR | 0755);
    shape(&git, GOAL_SHARED, BIRTH_READABLE);
    node hooks = kernel_create(&git, S_IFDIR | 0777), hook = kernel_create(&hooks, S_IFREG | 0666);
    node object = kernel_create(&hooks, S_IFREG | 0600);
    ck_assert_uint_eq(rights_of(&hooks, AGENT), MAY_LOOK | MAY_EXECUTE);
    ck_assert_uint_eq(rights_of(&hook, AGENT), MAY_LOOK);
    ck_assert_uint_eq(rights_of(&object, AGENT), MAY_LOOK);
    ck_assert(!shape(&hooks, GOAL_SHARED, BIRTH_READABLE));
    ck_assert(!shape(&hook, GOAL_SHARED, BIRTH_KEEP));
}
END_TEST

START_TEST(all_below_a_root_is_born_closed_until_it_is_opened) {
    node directory = node_of(S_IFDIR | 0700);
    shape(&directory, GOAL_OPENED, BIRTH_CLOSED);
    ck_assert_uint_eq(rights_of(&directory, AGENT), MAY_LOOK | MAY_EXECUTE);
    for (int depth = 0; depth < 4; depth++) {
        node file = kernel_create(&directory, S_IFREG | 0666), held = file;
        ck_assert_uint_eq(rights_of(&file, AGENT), 0);
        ck_assert_int_eq(permissions_stance(&file.acl, &ids), STANCE_HELD);
        ck_assert(!shape(&file, GOAL_HELD, BIRTH_KEEP));
        shape(&file, GOAL_SHARED, BIRTH_KEEP);
        ck_assert_uint_eq(rights_of(&file, AGENT), MAY_LOOK);
        ck_assert(permissions_lag(&held.acl, &file.acl, &ids));
        ck_assert(!permissions_lag(&file.acl, &held.acl, &ids));

        directory = kernel_create(&directory, S_IFDIR | 0777);
        ck_assert_uint_eq(rights_of(&directory, AGENT), 0);
        ck_assert(permissions_bequeath(&directory.acl, &ids));
        ck_assert(!shape(&directory, GOAL_KEEP, BIRTH_CLOSED));
    }
}
END_TEST

START_TEST(a_file_made_private_loses_the_groups_entry) {
    const access_goal goals[] = {GOAL_CLOSED, GOAL_UNWRITABLE};
    node file = node_of(S_IFREG | 0640);
    ck_assert(!permissions_private(&file.acl, &file.info, true));
    ck_assert(permissions_private(&file.acl, &file.info, false));
    shape(&file, GOAL_SHARED, BIRTH_KEEP);
    file.info.mode = S_IFREG | 0600;
    ck_assert(permissions_private(&file.acl, &file.info, true));
    ck_assert_uint_eq(rights_of(&file, MEMBER), MAY_LOOK);
    shape(&file, goals[_i], BIRTH_KEEP);
    ck_assert_uint_eq(rights_of(&file, AGENT) | rights_of(&file, MEMBER), 0);
}
END_TEST

START_TEST(a_home_keeps_its_own_deny_and_is_only_passed_through) {
    node home = node_of(S_IFDIR | 0750);
    home.acl = (permissions){1, {{everyone, ENTRY_DENY, MAY_DELETE}}};
    shape(&home, GOAL_PASSAGE, BIRTH_PLAIN);
    ck_assert_uint_eq(rights_of(&home, AGENT), MAY_EXECUTE);
    entry_check(&home, 1, 0, ENTRY_DENY, MAY_DELETE);
    ck_assert_uint_eq(kernel_create(&home, S_IFREG | 0600).acl.count, 0);

    auto_free char *text = permissions_decider(&home.acl, &home.info,
                                               &(account){.name = (char[]){"agent"}, .uid = AGENT});
    ck_assert_str_eq(text, "user:agent deny list,add_file,delete,add_subdirectory,delete_child,"
                           "writeattr,readextattr,writeextattr,writesecurity,chown");
}
END_TEST

START_TEST(an_allow_put_before_our_deny_is_noticed_and_overtaken) {
    node file = node_of(S_IFREG | 0644);
    shape(&file, GOAL_CLOSED, BIRTH_KEEP);
    file.acl =
        (permissions){2, {{everyone, ENTRY_ALLOW, MAY_READ | MAY_APPEND}, file.acl.entries[0]}};
    ck_assert_int_eq(permissions_stance(&file.acl, &ids), STANCE_OPEN);
    ck_assert(permissions_may_let_change(&file.acl, AGENT));
    ck_assert(shape(&file, GOAL_CLOSED, BIRTH_KEEP));
    ck_assert_uint_eq(rights_of(&file, AGENT), 0);
    ck_assert_int_eq(permissions_stance(&file.acl, &ids), STANCE_SEALED);
    ck_assert(!permissions_may_let_change(&file.acl, AGENT));
}
END_TEST

START_TEST(the_owner_reads_all_in_a_lane_and_executes_nothing_new) {
    node lane = node_of(S_IFDIR | 0750);
    permissions_for_reader(&lane.acl, MEMBER, true);
    node directory = kernel_create(&lane, S_IFDIR | 0700);
    node file = kernel_create(&directory, S_IFREG | 0600);
    ck_assert_uint_eq(rights_of(&directory, MEMBER), MAY_LOOK | MAY_EXECUTE);
    ck_assert_uint_eq(rights_of(&file, MEMBER), MAY_LOOK);
}
END_TEST

static unsigned entry_rank(const permission_entry *entry) {
    return entry->flags & ENTRY_INHERITED ? 2 : (entry->flags & ENTRY_KIND) == ENTRY_ALLOW;
}

// With others' entries in canonical order, among them allows for the agent.
static node node_draw(uint64_t *seed) {
    const principal others[] = {everyone,
                                {.kind = PRINCIPAL_USER, .id = MEMBER},
                                {.kind = PRINCIPAL_GROUP, .id = STAFF},
                                {.kind = PRINCIPAL_USER, .id = AGENT}};
    const uint32_t kinds[] = {ENTRY_DENY, ENTRY_ALLOW, ENTRY_ALLOW | ENTRY_INHERITED};
    node file =
        node_of((mode_t)((random_below(seed, 2) ? S_IFDIR : S_IFREG) | random_below(seed, 01000)));
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (unsigned left = random_below(seed, 3); left > 0; left--)
            file.acl.entries[file.acl.count++] = (permission_entry){
                others[random_below(seed, kind == 0 ? 3 : 4)],
                kinds[kind] | random_below(seed, 16) << 5, random_below(seed, 1 << 13) << 1};
    }
    return file;
}

static bool shaped_is_sound(const node *file, access_goal goal, birth_goal birth) {
    uint32_t forbidden = goal == GOAL_KEEP ? 0 : MAY_CHANGE;
    forbidden |= goal == GOAL_PASSAGE ? MAY_LOOK : goal >= GOAL_HELD ? MAY_LOOK | MAY_EXECUTE : 0;
    bool sound = !(rights_of(file, AGENT) & forbidden);
    for (size_t i = 1; i < file->acl.count; i++)
        sound &= entry_rank(&file->acl.entries[i - 1]) <= entry_rank(&file->acl.entries[i]);
    if (!S_ISDIR(file->info.mode) || birth < BIRTH_CLOSED)
        return sound;
    node below = kernel_create(file, S_IFDIR | 0777), born = kernel_create(&below, S_IFREG | 0777);
    uint32_t rights = rights_of(&below, AGENT) | rights_of(&born, AGENT);
    return sound && !(birth == BIRTH_CLOSED ? rights : rights & MAY_CHANGE);
}

START_TEST(any_acl_is_shaped_once_in_order_and_stripped_exactly) {
    uint64_t seed = 1;
    unsigned wrong = 0;
    for (int round = 0; round < 20000; round++) {
        node file = node_draw(&seed), original = file;
        for (int change = 0; change < 3; change++) {
            access_goal goal = random_below(&seed, GOAL_CLOSED + 1);
            birth_goal birth = random_below(&seed, BIRTH_READABLE + 1);
            shape(&file, goal, birth);
            wrong += !shaped_is_sound(&file, goal, birth) || shape(&file, goal, birth);
        }
        // Nobody can execute a file by our entries whom the mode gives no such right.
        if (S_ISREG(file.info.mode) && !(file.info.mode & (S_IXGRP | S_IXOTH)))
            wrong += !!(rights_of(&file, MEMBER) & ~rights_of(&original, MEMBER) & MAY_EXECUTE);
        permissions_strip(&file.acl, &ids);
        wrong += !permissions_equal(&file.acl, &original.acl);
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, a_git_dir_has_two_denies_and_then_the_group);
    tcase_add_test(tests, what_is_born_in_a_store_is_readable_and_needs_no_change);
    tcase_add_test(tests, all_below_a_root_is_born_closed_until_it_is_opened);
    tcase_add_loop_test(tests, a_file_made_private_loses_the_groups_entry, 0, 2);
    tcase_add_test(tests, a_home_keeps_its_own_deny_and_is_only_passed_through);
    tcase_add_test(tests, an_allow_put_before_our_deny_is_noticed_and_overtaken);
    tcase_add_test(tests, the_owner_reads_all_in_a_lane_and_executes_nothing_new);
    tcase_add_test(tests, any_acl_is_shaped_once_in_order_and_stripped_exactly);
}
