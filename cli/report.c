#include "cli/report.h"

#include <stdio.h>
#include <string.h>

#include "attest/verify.h"
#include "cli/service.h"
#include "cli/table.h"
#include "cli/verdict.h"
#include "engine/base/cleanup.h"

const cli_option option_envelope = {.name = "envelope",
                                    .help = "print the signed report, for 'isolation verify'"};
const cli_option option_all = {.name = "all", .help = "list every row, the ok ones too"};
const cli_option option_nonce = {
    .name = "nonce", .value = "NONCE", .help = "have the report carry this challenge"};

void report_clear(report *self) {
    buffer_clear(&self->envelope);
    json_decref(self->predicate);
    self->predicate = NULL;
}

int report_check_nonce(const char *nonce, failure *why) {
    if (!nonce || attest_nonce_valid(nonce))
        return 0;
    return failure_set(why, -EINVAL, "--nonce must be 16 to 128 letters, digits, '-' or '_'");
}

static bool query_add(buffer *target, const char *name, const char *value) {
    return !value ||
           buffer_printf(target, "%c%s%s", strchr(target->data, '?') ? '&' : '?', name, value) == 0;
}

int report_fetch_envelope(const invocation *call, const report_route *route, const char *nonce,
                          buffer *envelope, failure *why) {
    int r = report_check_nonce(nonce, why);
    if (r < 0)
        return r;
    auto_buffer buffer target = {0};
    if (buffer_printf(&target, "%s", route->path) < 0 || !query_add(&target, "", route->query) ||
        !query_add(&target, "nonce=", nonce) ||
        !query_add(&target, "rows=", option_given(call, &option_all) ? "all" : NULL))
        return -ENOMEM;
    http_request request = {.method = route->method, .target = target.data, .body = route->body};
    return service_work(call, &request, envelope, why);
}

int report_fetch(const invocation *call, const report_route *route, report *out, failure *why) {
    if (option_given(call, &option_json) && option_given(call, &option_envelope))
        return failure_set(why, -EINVAL, "give --json or --envelope, not both");
    int r =
        report_fetch_envelope(call, route, option_value(call, &option_nonce), &out->envelope, why);
    if (r < 0)
        return r;
    out->predicate = attest_predicate_unverified(out->envelope.data, out->envelope.size);
    if (!out->predicate)
        return failure_set(why, -EPROTO, "cannot read the answer from %s as a report",
                           call->where.socket);
    return 0;
}

bool report_is_for_people(const invocation *call) {
    return !option_given(call, &option_json) && !option_given(call, &option_envelope);
}

int report_print_for_people(const invocation *call, const json_t *predicate) {
    int r = table_print(predicate, option_given(call, &option_all));
    if (r == 0)
        verdict_print(predicate);
    return r;
}

int report_print(const invocation *call, const report *self) {
    int r = 0;
    if (report_is_for_people(call))
        r = report_print_for_people(call, self->predicate);
    else if (option_given(call, &option_json))
        output_json(self->predicate);
    else
        printf("%s%s", self->envelope.data,
               self->envelope.data[self->envelope.size - 1] == '\n' ? "" : "\n");
    return r < 0 ? r : verdict_status(self->predicate);
}

int report_fetch_and_print(const invocation *call, const report_route *route, failure *why) {
    auto_report report fetched = {0};
    int r = report_fetch(call, route, &fetched, why);
    return r < 0 ? r : report_print(call, &fetched);
}
