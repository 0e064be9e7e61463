#include <fcntl.h>
#include <sys/resource.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/text.h"
#include "engine/walk.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

static char top[] = "/tmp/isolation-walk.XXXXXX";
static atomic_size_t files, entered, left, left_early;
static atomic_int failure_seen;

static void enter(void *context, size_t thread, walk_directory *directory) {
    (void)context, (void)thread;
    entered++;
    if (walk_list(directory) < 0)
        failure_seen = -EIO;
}

// Each directory's state counts its entries that are done.
static void visit(void *context, size_t thread, walk_directory *directory,
                  const walk_entry *entries, size_t count) {
    (void)context, (void)thread, (void)entries;
    files += count;
    *(atomic_size_t *)directory->state += count;
}

static void leave(void *context, size_t thread, walk_directory *directory) {
    (void)context, (void)thread;
    left++;
    left_early += *(atomic_size_t *)directory->state != directory->count;
    if (directory->parent)
        ++*(atomic_size_t *)directory->parent->state;
}

static void trouble(void *context, walk_directory *parent, const char *name, int error) {
    (void)context, (void)parent, (void)name;
    failure_seen = error;
}

static void walk_top(void) {
    static atomic_bool never;
    auto_close int fd = open(top, O_RDONLY);
    const walk_visitor visitor = {sizeof(atomic_size_t), enter, visit, leave, .fail = trouble};
    ck_assert_int_eq(walk_run(&visitor, NULL, fd, top, &never), 0);
}

static void descriptors_limit(rlim_t most) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = most < limit.rlim_max ? most : limit.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void top_make(void) {
    ck_assert_ptr_nonnull(mkdtemp(top));
    ck_assert_int_eq(chdir(top), 0);
}

static void top_remove(void) {
    auto_result command_result result = {0};
    ck_assert_int_eq(
        command_run(&(command){.argv = (const char *[]){"rm", "-rf", top, NULL}}, &result), 0);
}

START_TEST(each_entry_once_and_parents_last) {
    uint64_t seed = 7;
    size_t made_files = 0, made_directories = 1;
    for (int i = 0, depth = 0; i < 5000; i++) {
        auto_free char *name = text_format("%d", i);
        unsigned roll = random_below(&seed, 20);
        if (roll == 0 && depth < 12 && mkdir(name, 0700) == 0 && chdir(name) == 0)
            made_directories++, depth++;
        else if (roll == 1 && depth > 0 && chdir("..") == 0)
            depth--;
        else
            made_files += symlink("/", name) == 0;
    }
    descriptors_limit(_i ? 40 : 4096);
    walk_top();
    ck_assert_int_eq(failure_seen, 0);
    ck_assert_uint_eq(files, made_files);
    ck_assert_uint_eq(entered, made_directories);
    ck_assert_uint_eq(left, made_directories);
    ck_assert_uint_eq(left_early, 0);
}
END_TEST

START_TEST(too_deep_is_reported) {
    for (int depth = 0; depth <= WALK_DEPTH_MAX; depth++)
        ck_assert(mkdir("deeper", 0700) == 0 && chdir("deeper") == 0);
    descriptors_limit(4096);
    walk_top();
    ck_assert_int_eq(failure_seen, -ELOOP);
    ck_assert_uint_eq(left, WALK_DEPTH_MAX + 1);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_checked_fixture(tests, top_make, top_remove);
    tcase_add_loop_test(tests, each_entry_once_and_parents_last, 0, 2);
    tcase_add_test(tests, too_deep_is_reported);
}
