#include "attest/key.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/suite.h"

static char directory[] = "/tmp/isolation-key-XXXXXX";
static attest_key *key;

static void key_make(void) {
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
    umask(0);
    ck_assert_int_eq(attest_key_create("key", &key), 0);
}

// rmdir also shows that no draft was left.
static void key_remove(void) {
    attest_key_free(key);
    ck_assert_int_eq(unlink("key"), 0);
    ck_assert_int_eq(rmdir(directory), 0);
}

static const char *output_of(const char *command) {
    static char output[512];
    FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c)
    ck_assert_ptr_nonnull(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    ck_assert_int_eq(pclose(pipe), 0);
    return output;
}

START_TEST(a_key_is_private_and_never_replaced) {
    struct stat status;
    attest_key *other = NULL;
    ck_assert_int_eq(stat("key", &status), 0);
    ck_assert_int_eq(status.st_mode & 07777, 0600);
    ck_assert_int_eq(attest_key_create("key", &other), -EEXIST);
    ck_assert_int_eq(attest_key_load("key", &other), 0);
    ck_assert_mem_eq(attest_key_public(key), attest_key_public(other), sizeof(attest_public_key));
    attest_key_free(other);
}
END_TEST

START_TEST(openssl_derives_the_same_public_key) {
    char pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_pem(attest_key_public(key), pem);
    const char *derived = output_of("openssl pkey -in key -pubout");
    ck_assert_str_eq(derived, pem);
}
END_TEST

START_TEST(damaged_and_foreign_keys_are_refused) {
    static const char *const damage[] = {": >key", "truncate -s 70 key",
                                         "openssl genpkey -algorithm x25519 -out key"};
    attest_key *other = NULL;
    output_of(damage[_i]);
    ck_assert_int_eq(attest_key_load("key", &other), -EBADMSG);
    ck_assert_int_eq(attest_key_load("absent", &other), -ENOENT);
    ck_assert_ptr_null(other);
}
END_TEST

START_TEST(a_public_key_survives_an_editor_and_has_the_fingerprint_of_openssh) {
    static const char pem[] = "\xef\xbb\xbf-----BEGIN PUBLIC KEY-----\r\n"
                              "  MCowBQYDK2VwAyEAgC2uSdPvCyNWEHYiGuogHP0uPlJpSJM/q4A6yYAz9tg=\r\n"
                              "-----END PUBLIC KEY-----";
    attest_public_key parsed;
    char id[ATTEST_KEY_ID_SIZE];
    for (size_t size = 0; size < strlen(pem); size++)
        ck_assert_int_eq(attest_public_key_parse(pem, size, &parsed), -EBADMSG);
    ck_assert_int_eq(attest_public_key_parse(pem, strlen(pem), &parsed), 0);
    attest_public_key_id(&parsed, id);
    ck_assert_str_eq(id,
                     "SHA256:NGzt2NPO9CCqNe6sZTvTc0qSjprRlev/Wca4nPOz79A"); // from ssh-keygen -l
}
END_TEST

START_TEST(a_child_does_not_inherit_the_key) {
    const unsigned char *bytes = attest_key_public(key)->bytes;
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(sodium_is_zero(bytes, sizeof(attest_public_key)) ? 0 : 1);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(!sodium_is_zero(bytes, sizeof(attest_public_key)));
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_add_checked_fixture(tests, key_make, key_remove);
    tcase_add_test(tests, a_key_is_private_and_never_replaced);
    tcase_add_test(tests, openssl_derives_the_same_public_key);
    tcase_add_loop_test(tests, damaged_and_foreign_keys_are_refused, 0, 3);
    tcase_add_test(tests, a_public_key_survives_an_editor_and_has_the_fingerprint_of_openssh);
    tcase_add_test(tests, a_child_does_not_inherit_the_key);
}
