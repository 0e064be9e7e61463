#include "engine/scan/scanner.h"

#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/content.h"
#include "engine/scan/filter.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

#define NO_SETTINGS "{}"
enum {
    TOKEN_SIZE = 40,
    TEXT_SIZE = 2 * SCAN_BLOCK + 5000
};

static char text[TEXT_SIZE], wide[2 + 2 * TEXT_SIZE];

static void token_put(char *at, uint64_t seed) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    for (size_t i = 0; i < TOKEN_SIZE; i++)
        at[i] = i < 4 ? "ghp_"[i] : alphabet[random_below(&seed, sizeof alphabet - 1)];
}

static void text_put(char *at, const char *words) {
    while (*words)
        *at++ = *words++;
}

static scanner *scanner_with(const char *settings) {
    scanner *made;
    ck_assert_int_eq(scanner_open(settings, &made), 0);
    return made;
}

static scan_outcome bytes_scan(scanner *self, const char *bytes, size_t size) {
    scan_outcome outcome;
    source from = {.bytes = bytes, .bounded = true, .size = size};
    ck_assert_int_eq(scanner_run(self, &from, SCAN_ALL, &outcome), 0);
    return outcome;
}

// Where a read ends, and where one window hands over to the next.
static const size_t seams[] = {32 << 10, SCAN_BLOCK - SCAN_REACH - 1024, SCAN_BLOCK,
                               2 * SCAN_BLOCK - SCAN_REACH - 1024, 2 * (size_t)SCAN_BLOCK};

START_TEST(a_token_across_a_seam_is_found_once) {
    auto_scanner scanner *self = scanner_with(NULL);
    for (size_t at = seams[_i] - TOKEN_SIZE - 2; at < seams[_i] + 10; at++) {
        memset(text, '\n', sizeof text);
        text_put(text + at - 8, "secret =");
        token_put(text + at, 1);
        scan_outcome outcome = bytes_scan(self, text, sizeof text);
        ck_assert_uint_eq(outcome.count, 1);
        ck_assert_str_eq(outcome.findings->rule->name, "github-token");
        ck_assert_uint_eq(outcome.findings->count, 1);
        ck_assert_uint_eq(outcome.findings->line, at - 8 + 1);
    }
}
END_TEST

START_TEST(a_seam_is_no_word_boundary_and_hides_no_marker) {
    auto_scanner scanner *self = scanner_with(NULL);
    for (size_t at = seams[_i] - TOKEN_SIZE - 2; at < seams[_i] + 2; at++) {
        const struct {
            size_t at;
            const char *words;
        } spoilers[] = {{at - 1, "Q"},
                        {at + TOKEN_SIZE, "Q"},
                        {at - 1000, "isolation:allow"},
                        {at + 1000, "isolation:allow"}};
        for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
            memset(text, ' ', sizeof text);
            token_put(text + at, 1);
            text_put(text + spoilers[i].at, spoilers[i].words);
            ck_assert_uint_eq(bytes_scan(self, text, sizeof text).count, 0);
        }
    }
}
END_TEST

START_TEST(every_planted_token_is_counted_in_any_encoding) {
    auto_scanner scanner *self = scanner_with(NULL);
    uint64_t seed = (uint64_t)_i, planted = 0;
    size_t size = 100 + random_below(&seed, TEXT_SIZE - 100);
    for (size_t i = 0; i < size; i++)
        text[i] = " \r\n\t\xe9,;"[random_below(&seed, 7)];
    for (size_t at = 0; at + TOKEN_SIZE <= size; at += TOKEN_SIZE + 1 + random_below(&seed, 900))
        token_put(text + at, ++planted);
    ck_assert_uint_eq(bytes_scan(self, text, size).findings->count, planted);
    size_t big = (size_t)_i % 2;
    memset(wide, 0, sizeof wide);
    text_put(wide, big ? "\xfe\xff" : "\xff\xfe");
    for (size_t i = 0; i < size; i++)
        wide[2 + 2 * i + big] = text[i];
    scan_outcome outcome = bytes_scan(self, wide, 2 + 2 * size);
    ck_assert_uint_eq(outcome.count, 1);
    ck_assert_uint_eq(outcome.findings->count, planted);
}
END_TEST

START_TEST(a_file_that_has_shrunk_is_scanned_as_it_is) {
    auto_scanner scanner *self = scanner_with(NULL);
    FILE *file = tmpfile();
    token_put(text, 1);
    ck_assert_int_eq(write(fileno(file), text, TOKEN_SIZE), TOKEN_SIZE);
    scan_outcome outcome;
    source from = {.fd = fileno(file), .size = TEXT_SIZE};
    ck_assert_int_eq(scanner_run(self, &from, SCAN_ALL, &outcome), 0);
    ck_assert_uint_eq(outcome.count, 1);
    fclose(file);
}
END_TEST

START_TEST(the_hosts_rules_find_the_same_before_and_after_they_are_compiled) {
    auto_scanner scanner *self =
        scanner_with("{\"rules\": [{\"name\": \"plain\", \"pattern\": \"acme-[0-9]{4}\"},"
                     "{\"name\": \"line\", \"pattern\": \"^pin [0-9]+$\"},"
                     "{\"name\": \"twice\", \"pattern\": \"(?<=<)(z+)=\\\\1\"},"
                     "{\"name\": \"branches\", \"pattern\": \"(?|(qa)|(qb))\\\\Kq\"}]}");
    memset(text, ' ', sizeof text);
    text_put(text + SCAN_BLOCK, "acme-2041\rpin 12\r\n<zz=zz qbq");
    for (int round = 0; round < 60; round++)
        ck_assert_uint_eq(bytes_scan(self, text, sizeof text).count, 4);
}
END_TEST

START_TEST(a_database_that_is_refused_is_compiled_again) {
    filter self = {.rules = built_in_rules.rules, .count = (uint32_t)built_in_rules.count};
    ck_assert_int_eq(filter_load(&self, built_in_rules.database, 100), 0);
    auto_free candidate *found = calloc(built_in_rules.count, sizeof *found);
    memset(text, ' ', sizeof text);
    token_put(text, 1);
    size_t count = 0;
    ck_assert_int_eq(filter_run(&self, text, 100, found, &count), 0);
    ck_assert_uint_eq(count, built_in_rules.count);
    count = 0;
    ck_assert_int_eq(filter_run(&self, text, sizeof text, found, &count), 0);
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq(built_in_rules.rules[found->rule].name, "github-token");
    filter_clear(&self);
}
END_TEST

START_TEST(only_high_confidence_in_text_is_a_verdict) {
    memset(text, ' ', 100);
    text_put(text, "secret = ");
    token_put(text + 9, 1);
    ck_assert_str_eq(content_judge_bytes(NO_SETTINGS, text, 100).rule, "github-token");
    ck_assert_str_eq(content_judge_bytes("{\"disable\": [\"github-token\"]}", text, 100).rule, "");
    ck_assert_str_eq(content_judge_bytes(NO_SETTINGS, text, 0).rule, "");
    text[99] = '\0';
    ck_assert_str_eq(content_judge_bytes(NO_SETTINGS, text, 100).rule, "");
}
END_TEST

START_TEST(a_stream_is_judged_up_to_its_size) {
    FILE *file = tmpfile();
    int fd = fileno(file);
    memset(text, ' ', sizeof text);
    token_put(text, 1);
    ck_assert_int_eq(pwrite(fd, text, sizeof text, 0), sizeof text);
    ck_assert_str_eq(content_judge_stream(NO_SETTINGS, fd, sizeof text - 5).rule, "github-token");
    ck_assert_int_eq(lseek(fd, 0, SEEK_CUR), sizeof text - 5);
    ck_assert_int_eq(content_judge_stream(NO_SETTINGS, fd, 6).error, -EPIPE);
    fclose(file);
}
END_TEST

void suite_fill(TCase *tests) {
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_token_across_a_seam_is_found_once, 0, COUNT_OF(seams));
    tcase_add_loop_test(tests, a_seam_is_no_word_boundary_and_hides_no_marker, 0, COUNT_OF(seams));
    tcase_add_loop_test(tests, every_planted_token_is_counted_in_any_encoding, 0, 20);
    tcase_add_test(tests, a_file_that_has_shrunk_is_scanned_as_it_is);
    tcase_add_test(tests, the_hosts_rules_find_the_same_before_and_after_they_are_compiled);
    tcase_add_test(tests, a_database_that_is_refused_is_compiled_again);
    tcase_add_test(tests, only_high_confidence_in_text_is_a_verdict);
    tcase_add_test(tests, a_stream_is_judged_up_to_its_size);
}
