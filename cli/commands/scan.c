#include "cli/commands/scan.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/fields.h"
#include "cli/report.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"

static const cli_option option_staged = {.name = "staged",
                                         .help = "scan the bytes that git has staged"};
static const cli_option option_format = {
    .name = "format", .value = "FORMAT", .help = "text, json or sarif"};
static const cli_option option_confidence = {
    .name = "confidence", .value = "LEAST", .help = "report only from high, medium or low up"};
static const cli_option option_skipped = {.name = "skipped", .help = "list what was skipped"};
static const cli_option option_rules = {.name = "rules", .help = "list the rules in force"};
static const cli_option option_attest = {
    .name = "attest", .help = "have the service scan, and print its signed report"};

static bool format_is(const invocation *call, const char *name) {
    const char *format = option_value(call, &option_format);
    return text_equal(format ? format : option_given(call, &option_json) ? "json" : "text", name);
}

static bool call_attests(const invocation *call) {
    return option_given(call, &option_attest) || option_given(call, &option_envelope);
}

static const char *call_flaw(const invocation *call) {
    const char *least = option_value(call, &option_confidence);
    bool staged = option_given(call, &option_staged);
    bool piped = strings_contain(&call->operands, "-");
    confidence level;
    if (!format_is(call, "text") && !format_is(call, "json") && !format_is(call, "sarif"))
        return "--format must be text, json or sarif";
    if (option_given(call, &option_json) && !format_is(call, "json"))
        return "give --json or --format, not both";
    if (least && !confidence_parse(least, &level))
        return "--confidence must be high, medium or low";
    if (staged && piped)
        return "give --staged or standard input, not both";
    if (option_given(call, &option_rules) &&
        (staged || call->operands.count || call_attests(call) || format_is(call, "sarif")))
        return "--rules only lists the rules, as text or JSON; scan in another call";
    if (!call_attests(call))
        return option_given(call, &option_nonce) ? "--nonce needs --attest" : NULL;
    if (staged || piped)
        return "--attest signs only what the service reads itself: files and directories";
    return format_is(call, "sarif") ? "--attest prints a signed report, which is not SARIF" : NULL;
}

static int options_add(const invocation *call, json_t *order) {
    json_t *options = json_pack("{ss* sb}", "confidence", option_value(call, &option_confidence),
                                "skipped", option_given(call, &option_skipped));
    return json_object_update_new(order, options) < 0 ? -ENOMEM : 0;
}

static int status_of(const json_t *predicate) {
    return field_count(json_object_get(predicate, "counts"), row_status_name(ROW_ERROR))
               ? EXIT_TROUBLE
               : verdict_status(predicate);
}

static int body_write(const invocation *call, char **out) {
    json_auto_t *body = json_pack("{s[]}", "paths");
    for (size_t i = 0; i == 0 || i < call->operands.count; i++) {
        auto_free char *path = path_absolute(call->operands.count ? call->operands.items[i] : ".");
        if (!path)
            return last_error();
        if (json_array_append_new(json_object_get(body, "paths"), text_json(path)) < 0)
            return -ENOMEM;
    }
    return options_add(call, body) == 0 && (*out = json_to_text(body, JSON_COMPACT)) ? 0 : -ENOMEM;
}

static int attested_run(const invocation *call, failure *why) {
    auto_free char *body = NULL;
    auto_report report fetched = {0};
    int r = body_write(call, &body);
    if (r < 0 ||
        (r = report_fetch(call, &(report_route){"POST", "/scan", .body = body}, &fetched, why)) < 0)
        return r;
    if (format_is(call, "json"))
        output_json(fetched.predicate);
    else if (option_given(call, &option_format))
        scan_print(fetched.predicate);
    else
        printf("%.*s\n", (int)strcspn(fetched.envelope.data, "\n"), fetched.envelope.data);
    return status_of(fetched.predicate);
}

// With no declaration at the usual place, or none that we may read, the built-in rules serve.
static int policy_find(const invocation *call, policy **out, failure *why) {
    if (text_equal(call->where.config, DEFAULT_CONFIG) && access(DEFAULT_CONFIG, R_OK) < 0 &&
        (errno == ENOENT || errno == EACCES))
        return 0;
    return policy_load(call->where.config, out, why);
}

// A pipe that closes empty is only how a script was started.
static bool input_is_sent(void) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) < 0)
        return false;
    if (S_ISREG(status.st_mode))
        return status.st_size > 0;
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    return S_ISFIFO(status.st_mode) && (poll(&input, 1, -1) < 0 || (input.revents & POLLIN));
}

static int operands_scan(const invocation *call, survey *into, failure *why) {
    source input = {.fd = STDIN_FILENO, .stream = true};
    if (option_given(call, &option_staged))
        return scan_staged(into, &call->operands, why);
    if (call->operands.count == 0 && !input_is_sent())
        survey_path(into, ".");
    else if (call->operands.count == 0 || strings_contain(&call->operands, "-"))
        (void)survey_text(into, "-", NULL, &input); // a failure is a row
    strings_foreach(path, &call->operands) {
        if (!text_equal(path, "-"))
            survey_path(into, path);
    }
    return 0;
}

static int predicate_make(const invocation *call, const policy *rules, json_t **out, failure *why) {
    json_auto_t *order = survey_order(rules);
    bool all = option_given(call, &option_all) || format_is(call, "sarif");
    if (options_add(call, order) < 0 || json_object_set_new(order, "all", json_boolean(all)) < 0)
        return -ENOMEM;
    auto_survey survey *made = NULL;
    int r = survey_open(order, &made);
    if (r < 0 || (r = operands_scan(call, made, why)) < 0)
        return r;
    *out = json_pack("{ss ss ss* so}", "kind", "scan", "version", ISOLATION_VERSION, "policy",
                     rules ? rules->digest : NULL, "scanned", survey_summary(made));
    return json_object_update_new(*out, survey_report(made)) < 0 ? -ENOMEM : 0;
}

static int local_run(const invocation *call, failure *why) {
    auto_policy policy *rules = NULL;
    auto_scanner scanner *listed = NULL;
    json_auto_t *predicate = NULL;
    bool lists = option_given(call, &option_rules);
    int r = policy_find(call, &rules, why);
    if (r == 0 && (lists || format_is(call, "sarif")))
        r = scanner_open(rules ? rules->scan : NULL, &listed);
    if (r == 0 && lists)
        return scan_print_rules(listed, format_is(call, "json"));
    if (r < 0 || (r = predicate_make(call, rules, &predicate, why)) < 0)
        return r;
    if (format_is(call, "json"))
        output_json(predicate);
    else if (format_is(call, "sarif"))
        r = scan_print_sarif(predicate, listed);
    else
        scan_print(predicate);
    return r < 0 ? r : status_of(predicate);
}

static int scan_run(const invocation *call, failure *why) {
    const char *flaw = call_flaw(call);
    if (flaw)
        return failure_set(why, -EINVAL, "%s", flaw);
    return call_attests(call) ? attested_run(call, why) : local_run(call, why);
}

const cli_command scan_command = {
    .name = "scan",
    .summary = "find secrets in files: file, rule and count, never a value",
    .description =
        "Scans files and directories for secrets; - is standard input. With no PATH it\n"
        "scans what is piped to it, or else the working directory. It needs no service,\n"
        "and follows the host's declaration if there is one.\n"
        "Exits 1 if it finds something, and 2 if something could not be scanned.",
    .options = OPTIONS(&option_staged, &option_confidence, &option_skipped, &option_rules,
                       &option_format, &option_attest, REPORT_OPTIONS),
    .operands = "[PATH...]",
    .operands_most = SIZE_MAX,
    .run = scan_run,
};
