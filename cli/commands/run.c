#include "cli/commands/run.h"

#include <fcntl.h>
#include <signal.h>

#include "cli/commands/workspace.h"
#include "cli/fields.h"
#include "cli/report.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/log.h"
#include "engine/base/text.h"

enum {
    RESTART_SECONDS = 30
};

static const cli_option option_workspace = {
    .name = "workspace", .value = "NAME", .help = "start in that lane, opened if need be"};
static const cli_option option_view = {
    .name = "view", .value = "NAME", .help = "hide what that declared view hides"};
static const cli_option option_hide = {
    .name = "hide", .value = "PATH", .help = "show it empty; may be repeated", .repeats = true};
static const cli_option option_fresh_home = {.name = "fresh-home",
                                             .help = "give it an empty, temporary home"};
static const cli_option option_report = {
    .name = "report", .value = "FILE", .help = "write a signed report of the view"};

// A closed one would be taken by our socket, and be copied to or from the command.
static int streams_ensure(void) {
    for (int fd = 0; fd < RUN_STREAM_COUNT; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return last_error();
    }
    return 0;
}

static json_t *texts_json(char *const *texts) {
    json_auto_t *list = json_array();
    for (; texts && *texts; texts++) {
        if (json_array_append_new(list, text_json(*texts)) < 0)
            return NULL;
    }
    return json_incref(list);
}

static int text_put(json_t *body, const char *key, const char *text) {
    return !text || json_object_set_new(body, key, text_json(text)) == 0 ? 0 : -ENOMEM;
}

static int body_make(const invocation *call, char **out, failure *why) {
    const char *nonce = option_value(call, &option_nonce);
    const char *workspace = option_value(call, &option_workspace);
    bool reports = option_given(call, &option_report);
    if (nonce && !reports)
        return failure_set(why, -EINVAL, "--nonce is for --report");
    auto_free char *directory = getcwd(NULL, 0);
    if (!directory)
        return failure_set(why, last_error(), "cannot find the current directory: %s",
                           strerror(errno));
    auto_strings strings hide = {0};
    int r = report_check_nonce(nonce, why);
    if (r < 0 || (r = option_values(call, &option_hide, &hide)) < 0)
        return r;
    json_auto_t *body = json_pack("{so so so so sb sb}", "command", texts_json(call->program),
                                  "directory", text_json(directory), "environment",
                                  texts_json(environ), "hide", texts_json(hide.items), "fresh_home",
                                  option_given(call, &option_fresh_home), "record", reports);
    bool whole = body && text_put(body, "workspace", workspace) == 0 &&
                 text_put(body, "view", option_value(call, &option_view)) == 0 &&
                 text_put(body, "nonce", nonce) == 0 &&
                 (!workspace || workspace_programs_add(body) == 0);
    return whole && (*out = json_to_text(body, JSON_COMPACT)) ? 0 : -ENOMEM;
}

static int keeper_reach(const invocation *call, run_welcome *welcome, int *keeper, failure *why) {
    auto_free char *body = NULL;
    auto_message message first = {0};
    int r = body_make(call, &body, why);
    if (r < 0 || (r = service_upgrade(call, &(http_request){"POST", "/run", body}, RUN_PROTOCOL,
                                      &first, why)) < 0)
        return r;
    if (first.code != RUN_CHANNEL || first.body.size != sizeof *welcome || first.fd_count != 1)
        return -EPROTO;
    memcpy(welcome, first.body.data, sizeof *welcome);
    *keeper = fd_take(&first.fds[0]);
    size_t pending = (size_t)welcome->pending;
    if (pending > 0)
        log_line("isolation: starting with %zu new path%s still closed to the agent; is git, jj or "
                 "tar at work here?",
                 pending, plural_s(pending));
    return 0;
}

// The service may be in the middle of a restart.
static int report_write(const invocation *call, const char *id, int fd, failure *why) {
    auto_free char *body = text_format("{\"report_of\":\"%s\"}", id);
    if (!body)
        return -ENOMEM;
    auto_buffer buffer envelope = {0};
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + RESTART_SECONDS * SECOND;
    failure trouble = {0};
    int r;
    while ((r = service_work(call, &(http_request){"POST", "/run", body}, &envelope, &trouble)) &&
           (r == -ENOENT || r == -ECONNREFUSED || r == -ECONNRESET || r == -EIO) &&
           clock_now(CLOCK_MONOTONIC) < deadline)
        clock_pause(100 * MILLISECOND);
    if (r < 0)
        return failure_set(why, r, "no report of run %s: %s", id,
                           trouble.text[0] ? trouble.text : strerror(-r));
    if ((r = buffer_printf(&envelope, "\n")) == 0)
        r = fd_write_all(fd, envelope.data, envelope.size);
    return r < 0 ? failure_set(why, r, "cannot write the report: %s", strerror(-r)) : 0;
}

static int run_run(const invocation *call, failure *why) {
    const char *report_path = option_value(call, &option_report);
    auto_close int report_file = -1, keeper = -1;
    int r = streams_ensure();
    if (r < 0)
        return r;
    // First, so that an earlier run's report cannot pass for this one's, and the command cannot
    // put a link in its place.
    if (report_path &&
        (report_file = open(report_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY, 0666)) < 0)
        return failure_set(why, last_error(), "cannot write %s: %s", report_path, strerror(errno));
    run_welcome welcome;
    run_ending ending;
    if ((r = keeper_reach(call, &welcome, &keeper, why)) < 0 ||
        (r = relay_run(keeper, &ending, why)) < 0)
        return r;
    if (ending.trouble[0])
        log_line("isolation: %s", ending.trouble);
    if (report_path && (r = report_write(call, welcome.id, report_file, why)) < 0)
        return r;
    // A shell leaves a loop only if its child dies of the Ctrl-C.
    if (ending.signal == SIGINT && tcgetpgrp(STDERR_FILENO) == getpgrp())
        (void)raise(SIGINT);
    return ending.status;
}

const cli_command run_command = {
    .name = "run",
    .summary = "start a command as the agent",
    .description =
        "Starts CMD as the agent, in the current directory or in a lane of its repository,\n"
        "with a clean environment and a terminal of its own. Hidden paths are relative to\n"
        "where CMD starts, and must exist. Exits with CMD's status; with 125 if run itself\n"
        "fails or the view is lost, 126 if CMD cannot be run and 127 if it is not found.",
    .options = OPTIONS(&option_workspace, &option_view, &option_hide, &option_fresh_home,
                       &option_report, &option_nonce),
    .takes_program = true,
    .trouble_status = RUN_STATUS_TROUBLE,
    .run = run_run,
};
