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

const cli_command key_show_command = {
    .name = "key show",
    .summary = "print the host's public key",
    .description = "Prints the public key that the service signs with, as PEM, for\n"
                   "'isolation verify --key'. --json adds its fingerprint.",
    .options = OPTIONS(&option_json),
    .run = key_show_run,
};
