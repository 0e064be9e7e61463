#include <signal.h>
#include <stdio.h>

#include "cli/dashboard/browser.h"
#include "cli/dashboard/web.h"
#include "cli/fields.h"
#include "cli/output.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"
#include "engine/base/log.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"

static const cli_option option_open = {.name = "open", .help = "open the page in your browser"};
static const cli_option option_port = {
    .name = "port", .value = "PORT", .help = "listen on this port, not on any free one"};

static int port_read(const invocation *call, uint16_t *out, failure *why) {
    const char *text = option_value(call, &option_port);
    unsigned long port = text ? strtoul(text, NULL, 10) : 0;
    if (text && (!text[0] || text[strspn(text, "0123456789")] || port > UINT16_MAX))
        return failure_set(why, -EINVAL, "--port must be a number from 0 to 65535");
    *out = (uint16_t)port;
    return 0;
}

// Root must not be what listens where the agent can reach it.
static int privilege_drop(const json_t *status, failure *why) {
    if (geteuid() != 0)
        return 0;
    auto_account account owner = {0};
    int r = account_by_name(field_text(status, "owner"), &owner);
    if (r < 0 || (r = process_become(&owner)) < 0)
        return failure_set(why, r, "cannot become the owner: %s; run this without sudo",
                           strerror(-r));
    return 0;
}

// Before any thread starts, so that sigwait() gets them all.
static int signals_hold(sigset_t *held) {
    sigemptyset(held);
    sigaddset(held, SIGINT);
    sigaddset(held, SIGTERM);
    sigaddset(held, SIGHUP);
    sigaddset(held, SIGCHLD);
    return sigprocmask(SIG_BLOCK, held, NULL) < 0 ? last_error() : 0;
}

static int serve_until_signal(const invocation *call, const char *address, const sigset_t *held) {
    auto_browser browser opened = {0};
    failure why;
    int r = option_given(call, &option_open) ? browser_open(&opened, address, &why) : 0;
    for (int number = SIGCHLD; number == SIGCHLD; r = browser_reap(&opened, &why)) {
        if (r < 0)
            log_line("isolation: %s; paste the address instead", why.text);
        if ((r = sigwait(held, &number)) != 0)
            return -r;
    }
    return EXIT_HOLDS;
}

static int dashboard_run(const invocation *call, failure *why) {
    if (geteuid() == 0 && option_given(call, &option_open))
        return failure_set(why, -EPERM, "--open starts your browser, so run it without sudo");
    json_auto_t *status = NULL;
    auto_web web_server *server = NULL;
    uint16_t port;
    sigset_t held;
    int r;
    if ((r = port_read(call, &port, why)) < 0 ||
        (r = service_get(call, "/status", &status, why)) < 0 ||
        (r = privilege_drop(status, why)) < 0 || (r = signals_hold(&held)) < 0 ||
        (r = web_start(call, port, &server, why)) < 0)
        return r;
    puts(web_address(server));
    if ((r = output_finish(why)) < 0)
        return r;
    log_line("Paste this into your browser, or use --open. Ctrl-C stops the dashboard.");
    log_line("Do not click it: that starts a program whose arguments the agent can read.");
    return serve_until_signal(call, web_address(server), &held);
}

const cli_command dashboard_command = {
    .name = "dashboard",
    .summary = "serve a read-only page on loopback",
    .description =
        "Serves a page on 127.0.0.1 that shows the verdict, roots, repositories, lanes,\n"
        "intrusions and exposures, and keeps itself up to date. It prints the address,\n"
        "whose token is new each time, and runs until it is interrupted. Started as root,\n"
        "it serves as the owner.",
    .options = OPTIONS(&option_open, &option_port),
    .run = dashboard_run,
};
