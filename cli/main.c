#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/log.h"
#include "engine/base/text.h"

static int trouble_status(const invocation *call) {
    return call->command && call->command->trouble_status ? call->command->trouble_status
                                                          : EXIT_TROUBLE;
}

static int trouble_show(const invocation *call, int error, const failure *why) {
    (void)fflush(stdout); // keeps the order; a failure stays on the stream
    log_line("isolation: %s", why->text[0] ? why->text : strerror(-error));
    return trouble_status(call);
}

static int misuse_show(const invocation *call, int error, const failure *why) {
    if (error != -EINVAL)
        return trouble_show(call, error, why);
    const char *topic = call->command ? call->command->name : call->family;
    log_line("isolation: %s; see 'isolation %s%s--help'", why->text, topic ? topic : "",
             topic ? " " : "");
    return trouble_status(call);
}

static int invocation_run(const invocation *call, failure *why) {
    bool wants_help = option_given(call, &option_help);
    if (option_given(call, &option_version)) {
        puts("isolation " ISOLATION_VERSION);
    } else if (!call->command) {
        help_list(wants_help ? stdout : stderr, call->family);
        return wants_help ? EXIT_HOLDS : EXIT_TROUBLE;
    } else if (wants_help) {
        help_describe(call->command);
    } else {
        return call->command->run(call, why);
    }
    return EXIT_HOLDS;
}

int main(int argc, char **argv) {
    __attribute__((cleanup(invocation_clear))) invocation call = {0};
    failure why = {0};
    int r = arguments_parse(argc, argv, &call, &why);
    if (r < 0)
        return misuse_show(&call, r, &why);
    int status = invocation_run(&call, &why);
    r = status < 0 ? status : output_finish(&why);
    return r < 0 ? trouble_show(&call, r, &why) : status;
}
