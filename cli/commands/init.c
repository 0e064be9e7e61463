#include <stdio.h>

#include "attest/key.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/declaration/draft.h"
#include "engine/declaration/policy.h"

static const cli_option option_owner = {
    .name = "owner", .value = "USER", .help = "whose trees these are; by default who ran sudo"};
static const cli_option option_agent = {
    .name = "agent", .value = "USER", .help = "the agent's account; by default 'agent'"};
static const cli_option option_reader = {
    .name = "reader", .value = "USER", .help = "one who may fetch reports", .repeats = true};

// A key that is there already stays, since verifiers may hold its public half.
static int key_publish(const locations *where, const char *public_path, failure *why) {
    auto_free char *path = path_join(where->state, PRIVATE_KEY_NAME);
    attest_key *key = NULL;
    int r = path ? directory_ensure(where->state, 0700) : -ENOMEM;
    if (r == 0 && (r = attest_key_load(path, &key)) == -ENOENT)
        r = attest_key_create(path, &key);
    if (r < 0)
        return failure_set(why, r, "cannot set up the host key in %s: %s", where->state,
                           r == -EBADMSG ? "the one that is there is damaged" : strerror(-r));
    char pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_pem(attest_key_public(key), pem);
    attest_key_free(key);
    r = file_replace(public_path, pem, strlen(pem), 0644);
    return r < 0 ? failure_set(why, r, "cannot write %s: %s", public_path, strerror(-r)) : 0;
}

static void line_print(const char *label, const char *text) {
    output_toned(TONE_FAINT, "%-13s", label);
    output_bytes(text);
    putchar('\n');
}

static void summary_print(const policy *written, const char *public_path) {
    line_print("declaration", written->path);
    line_print("public key", public_path);
    line_print("owner", written->owner.name);
    line_print("agent", written->agent);
    strings_foreach(root, &written->roots) {
        line_print("root", root);
    }
    strings_foreach(share, &written->share) {
        line_print("share", share);
    }
    if (written->share.count > 0)
        puts("\nThe agent will be able to read and run those shares; edit the declaration to "
             "change that.");
    puts("\nNext: start the service with 'sudo isolationd', then run 'isolation plan' "
         "and\n'isolation boundary'.");
}

static int host_create(const invocation *call, const draft_request *request, failure *why) {
    auto_free char *beside = path_parent(request->path);
    auto_free char *public_path = beside ? path_join(beside, PUBLIC_KEY_NAME) : NULL;
    int r = public_path ? draft_write(request, why) : -ENOMEM;
    if (r < 0)
        return r;
    auto_policy policy *written = NULL;
    if ((r = policy_load(request->path, &written, why)) < 0 ||
        (r = key_publish(&call->where, public_path, why)) < 0) {
        unlink(request->path);
        return r;
    }
    summary_print(written, public_path);
    return EXIT_HOLDS;
}

static int init_run(const invocation *call, failure *why) {
    if (geteuid() != 0)
        return failure_set(why, -EPERM, "init must run as root; put sudo before it");
    const char *owner =
        option_given(call, &option_owner) ? option_value(call, &option_owner) : getenv("SUDO_USER");
    if (!owner)
        return failure_set(why, -EINVAL,
                           "name the owner with --owner, as this was not run through sudo");
    auto_strings strings readers = {0};
    if (option_values(call, &option_reader, &readers) < 0)
        return -ENOMEM;
    return host_create(call,
                       &(draft_request){call->where.config, owner,
                                        option_value(call, &option_agent), call->operands, readers},
                       why);
}

const cli_command init_command = {
    .name = "init",
    .summary = "write the declaration and the host key",
    .description =
        "As root: writes the declaration for these roots, with a share for each toolchain\n"
        "that it finds in the owner's home, and the host key. It applies nothing.",
    .options = OPTIONS(&option_owner, &option_agent, &option_reader),
    .operands = "ROOT...",
    .operands_least = 1,
    .operands_most = SIZE_MAX,
    .run = init_run,
};
