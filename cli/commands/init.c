#include <stdio.h>

#include "cli/host_key.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/draft.h"
#include "engine/declaration/policy.h"

static const cli_option option_owner = {
    .name = "owner", .value = "USER", .help = "whose trees they are (who ran sudo)"};
static const cli_option option_agent = {
    .name = "agent", .value = "USER", .help = "the agent's account, made at the first apply"};
static const cli_option option_reader = {
    .name = "reader", .value = "USER", .help = "who may fetch reports", .repeats = true};

static int declaration_write(const invocation *call, const char *owner, failure *why) {
    auto_strings strings readers = {0};
    if (option_values(call, &option_reader, &readers) < 0)
        return -ENOMEM;
    draft_request request = {.path = call->where.config,
                             .owner = owner,
                             .agent = option_value(call, &option_agent),
                             .roots = call->operands,
                             .readers = readers};
    return draft_write(&request, why);
}

static void line_print(const char *label, const char *bytes) {
    printf("%-10s", label);
    output_bytes(bytes);
    putchar('\n');
}

static void lines_print(const char *label, const strings *list) {
    strings_foreach(item, list) {
        line_print(label, item);
    }
}

static void written_print(const policy *declared, const host_key *pair) {
    line_print("Wrote", declared->path);
    line_print("  owner", declared->owner.name);
    line_print("  agent", declared->agent);
    lines_print("  reader", &declared->readers);
    lines_print("  root", &declared->roots);
    lines_print("  share", &declared->share);
    line_print(pair->kept ? "Kept" : "Wrote", pair->private_path);
    line_print("Wrote", pair->public_path);
    char id[ATTEST_KEY_ID_SIZE];
    attest_public_key_id(attest_key_public(pair->key), id);
    line_print("  key", id);
    puts(declared->share.count > 0
             ? "\nThe shares are the toolchains found, which the agent may read and run.\n"
               "Remove from the declaration any that it should not have."
             : "\nNo toolchain was found in the owner's home; list any under \"share\".");
}

static bool place_add(buffer *options, const char *name, const char *path, const char *usual) {
    if (text_equal(path, usual))
        return true;
    auto_free char *word = text_shell_word(path);
    return word && buffer_printf(options, " --%s %s", name, word) == 0;
}

static void suggestion_print(const char *purpose, const char *words, const buffer *options) {
    printf("  %-23s", purpose);
    output_toned(TONE_STRONG, "%s", words);
    output_bytes(options->data ? options->data : "");
    putchar('\n');
}

static int next_print(const locations *where) {
    auto_buffer buffer service = {0}, client = {0};
    if (!place_add(&service, "config", where->config, DEFAULT_CONFIG) ||
        !place_add(&service, "state", where->state, DEFAULT_STATE) ||
        !place_add(&service, "socket", where->socket, DEFAULT_SOCKET) ||
        !place_add(&client, "socket", where->socket, DEFAULT_SOCKET))
        return -ENOMEM;
    puts("\nNothing is applied yet. Next:");
    suggestion_print("set up the whole host", "sudo isolation bootstrap", &service);
    puts("Or, to look first:");
    suggestion_print("start the service", "sudo isolationd", &service);
    suggestion_print("see what would change", "isolation plan", &client);
    return 0;
}

static int init_run(const invocation *call, failure *why) {
    if (geteuid() != 0)
        return failure_set(why, -EPERM, "init must run as root; run it with sudo");
    const char *owner = option_value(call, &option_owner);
    owner = owner ? owner : getenv("SUDO_USER");
    if (!owner || !owner[0])
        return failure_set(why, -EINVAL, "name the owner with --owner USER, or run this with sudo");
    auto_host_key host_key pair = {0};
    int r = host_key_examine(&call->where, &pair, why);
    if (r < 0 || (r = declaration_write(call, owner, why)) < 0)
        return r;
    auto_policy policy *declared = NULL;
    if ((r = policy_load(call->where.config, &declared, why)) < 0 ||
        (r = host_key_establish(&pair, why)) < 0) {
        unlink(call->where.config); // ours, and it would refuse the next try
        return r;
    }
    written_print(declared, &pair);
    return next_print(&call->where);
}

const cli_command init_command = {
    .name = "init",
    .summary = "as root: write the declaration and the host key",
    .description =
        "As root, writes the declaration for the trees that the agent may read, and the\n"
        "host key. It proposes a share for each toolchain in the owner's home. It applies\n"
        "nothing, keeps an existing key, and refuses to replace a declaration.",
    .options = OPTIONS(&option_owner, &option_agent, &option_reader),
    .operands = "ROOT...",
    .operands_least = 1,
    .operands_most = SIZE_MAX,
    .run = init_run,
};
