#include "attest/key.h"

#include <stdio.h>
#include <string.h>

#include "cli/fields.h"
#include "cli/output.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"

static int key_show_run(const invocation *call, failure *why) {
    json_auto_t *answer = NULL;
    int r = service_get(call, "/key", &answer, why);
    if (r < 0)
        return r;
    const char *given = field_text(answer, "pem");
    attest_public_key key;
    if (attest_public_key_parse(given, strlen(given), &key) < 0)
        return failure_set(why, -EPROTO, "the answer from %s holds no public key",
                           call->where.socket);
    char pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_pem(&key, pem);
    if (option_given(call, &option_json))
        output_json(answer);
    else
        printf("%s", pem);
    return EXIT_HOLDS;
}

static int key_rotate_run(const invocation *call, failure *why) {
    json_auto_t *answer = NULL;
    int r = service_work_json(call, &(http_request){.method = "POST", .target = "/key/rotate"},
                              &answer, why);
    if (r < 0)
        return r;
    if (option_given(call, &option_json)) {
        output_json(answer);
        return EXIT_HOLDS;
    }
    printf("The host key is now ");
    output_text(field_text(answer, "keyid"));
    puts("\nThe old key has signed it and is deleted, so 'isolation verify' can follow.\n"
         "If the old key may have been stolen, give each verifier the new " PUBLIC_KEY_NAME
         " yourself.");
    return EXIT_HOLDS;
}

const cli_command key_rotate_command = {
    .name = "key rotate",
    .summary = "replace the host key by one that it signs",
    .description = "Makes a new host key, signs it with the old one, and deletes the old one.\n"
                   "'isolation verify' follows that signature from the old public key. A thief of\n"
                   "the old key can sign likewise, so after a theft verifiers must drop that key.",
    .options = OPTIONS(&option_json),
    .run = key_rotate_run,
};

const cli_command key_show_command = {
    .name = "key show",
    .summary = "print the host's public key",
    .description = "Prints the public key that the service signs with, as PEM, for\n"
                   "'isolation verify --key'. --json adds its fingerprint and its rotations.",
    .options = OPTIONS(&option_json),
    .run = key_show_run,
};
