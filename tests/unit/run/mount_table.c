#include "engine/platform/linux/mount_table.h"

#include <errno.h>

#include "tests/unit/suite.h"

static const char mounts[] = "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                             "21 20 8:2 /@home /home rw - btrfs /dev/sda2 rw\n"
                             "22 20 8:2 / /mnt/whole\\040disk rw master:2 - btrfs /dev/sda2 rw\n"
                             "23 20 8:2 /@home/a/skills/one /srv/one rw - btrfs /dev/sda2 rw\n"
                             "24 20 8:2 /@home/a/skills2 /srv/two rw - btrfs /dev/sda2 rw\n";

START_TEST(aliases_are_the_mounts_above_and_inside) {
    auto_mount_table mount_table table = {0};
    auto_strings strings found = {0};
    ck_assert_int_eq(buffer_printf(&table.text, "%s", mounts), 0);
    ck_assert_int_eq(mount_table_parse(&table), 0);
    ck_assert_str_eq(table.entries[2].type, "btrfs");
    ck_assert_int_eq(mount_table_aliases(&table, 21, "/home/a/skills", &found), 0);
    ck_assert_uint_eq(found.count, 2);
    ck_assert_str_eq(found.items[0], "/mnt/whole disk/@home/a/skills");
    ck_assert_str_eq(found.items[1], "/srv/one");
    ck_assert_int_eq(mount_table_aliases(&table, 99, "/home/a", &found), -ESTALE);
}
END_TEST

START_TEST(a_short_line_is_refused) {
    auto_mount_table mount_table table = {0};
    ck_assert_int_eq(buffer_printf(&table.text, "20 1 8:1\n"), 0);
    ck_assert_int_eq(mount_table_parse(&table), -EBADMSG);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_test(tests, aliases_are_the_mounts_above_and_inside);
    tcase_add_test(tests, a_short_line_is_refused);
}
