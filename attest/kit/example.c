// A verifier: is this stored witness the host's answer to our challenge, and does it hold?
//
//   cc example.c $(pkg-config --cflags --libs isolation-attest) -o example
//   ./example host.pub report.json NONCE [rotations.json]

#include <attest/rotation.h>
#include <attest/verify.h>
#include <stdio.h>

static char text[16 << 20];

// A file that cannot be read, or is cut short here, is refused by whatever parses it.
static size_t text_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return 0;
    }
    size_t size = fread(text, 1, sizeof text, file);
    return fclose(file) == 0 ? size : 0;
}

static bool key_follow(const char *path, attest_public_key *key) {
    json_auto_t *rotations = NULL;
    return attest_chain_parse(text, text_read(path), &rotations) == 0 &&
           attest_chain_follow(rotations, key) >= 0;
}

int main(int argc, char **argv) {
    attest_public_key key;
    if (argc < 4 || argc > 5 || attest_public_key_parse(text, text_read(argv[1]), &key) < 0 ||
        (argc == 5 && !key_follow(argv[4], &key))) {
        fprintf(stderr, "usage: example PUBLIC_KEY REPORT NONCE [ROTATIONS]\n");
        return 2;
    }
    // The nonce is what makes it fresh: make each one with attest_nonce_new(), and use it once.
    const attest_expectation expected = {.keys = &key,
                                         .key_count = 1,
                                         .kind = "witness",
                                         .nonce = argv[3],
                                         .max_age = -1,
                                         .now = time(NULL)};
    attest_verdict verdict = attest_verify(text, text_read(argv[2]), &expected);
    puts(attest_reason_code(verdict.reason));
    json_decref(verdict.predicate);
    return verdict.reason != ATTEST_OK;
}
