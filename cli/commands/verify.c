#include <stdio.h>

#include "cli/expectation.h"
#include "cli/fields.h"
#include "cli/http.h"
#include "cli/report.h"
#include "cli/service.h"
#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

// Only kinds that change nothing: a verifier must never set off an apply.
static const struct {
    const char *kind;
    report_route route;
} fetchable[] = {
    {"witness", {.method = "GET", .path = "/witness"}},
    {"attempt", {.method = "POST", .path = "/attempt"}},
    {"plan", {.method = "POST", .path = "/apply", .body = "{\"dry_run\":true}"}},
    {"guard-check", {.method = "GET", .path = "/guard"}},
};

static int envelope_fetch(const invocation *call, const attest_expectation *demands, buffer *out,
                          failure *why) {
    for (size_t i = 0; i < COUNT_OF(fetchable); i++) {
        if (text_equal(demands->kind, fetchable[i].kind))
            return report_fetch_envelope(call, &fetchable[i].route, demands->nonce, out, why);
    }
    return failure_set(why, -EINVAL,
                       "verify fetches witness, attempt, plan and guard-check reports; for the "
                       "kind '%s', give a FILE that was saved with --envelope",
                       demands->kind);
}

static int envelope_read(const char *path, buffer *out, failure *why) {
    bool is_input = text_equal(path, "-");
    int r = is_input ? fd_read_all(STDIN_FILENO, HTTP_BODY_MOST, out)
                     : file_read(path, HTTP_BODY_MOST, out);
    if (r == 0)
        return 0;
    return failure_set(why, r, "cannot read %s: %s", is_input ? "standard input" : path,
                       strerror(-r));
}

static int reason_status(attest_reason reason) {
    switch (reason) {
    case ATTEST_OK:
        return EXIT_HOLDS;
    case ATTEST_MALFORMED:
    case ATTEST_BAD_SIGNATURE:
    case ATTEST_WRONG_KIND:
    case ATTEST_WRONG_NONCE:
    case ATTEST_STALE:
        return EXIT_UNTRUSTED;
    default:
        return EXIT_DOES_NOT_HOLD;
    }
}

// The verdict's detail, and for a report that could be a replay, a sentence that says so.
static char *detail_word(const attest_verdict *verdict, const attest_expectation *demands) {
    if (demands->nonce || demands->max_age >= 0 || reason_status(verdict->reason) == EXIT_UNTRUSTED)
        return strdup(verdict->detail);
    return text_format("%s%sit was issued %s, and its freshness was not checked (give --nonce or "
                       "--max-age)",
                       verdict->detail, verdict->detail[0] ? "; " : "",
                       field_age(verdict->predicate, "issued_at", demands->now).text);
}

static int outcome_print_json(const attest_verdict *verdict, const char *detail, bool rotated) {
    json_auto_t *words = text_json(detail);
    json_auto_t *document = json_pack("{sb ss sO ss? sb sO?}", "ok", verdict->reason == ATTEST_OK,
                                      "reason", attest_reason_code(verdict->reason), "detail",
                                      words, "keyid", verdict->keyid[0] ? verdict->keyid : NULL,
                                      "rotated", rotated, "predicate", verdict->predicate);
    if (!document)
        return -ENOMEM;
    output_json(document);
    return 0;
}

static void origin_print(const json_t *predicate) {
    printf("Signed report %zu of ", field_count(predicate, "sequence"));
    output_text(field_text(predicate, "host"));
    printf(", issued at ");
    output_text(field_text(predicate, "issued_at"));
    printf(", on ");
    output_texts(json_object_get(predicate, "roots"));
    putchar('\n');
}

static int outcome_print(const invocation *call, const attest_verdict *verdict, const char *detail,
                         bool rotated) {
    if (rotated && verdict->keyid[0])
        printf("The key was rotated, and %s signed this.\n", verdict->keyid);
    // Nothing is shown of a report that is not to be believed, or that is about something else:
    // its PASSED would mislead.
    if (verdict->reason == ATTEST_OK || verdict->reason == ATTEST_FAILED ||
        verdict->reason == ATTEST_WARNED) {
        origin_print(verdict->predicate);
        int r = report_print_for_people(call, verdict->predicate);
        if (r < 0)
            return r;
    }
    if (verdict->reason == ATTEST_OK)
        output_toned(TONE_GOOD, "VERIFIED");
    else
        output_toned(TONE_BAD, "REFUSED (%s)", attest_reason_code(verdict->reason));
    printf("%s", detail[0] ? ": " : "");
    output_text(detail);
    putchar('\n');
    return 0;
}

// A service whose key we do not know may have rotated it. One that cannot show so stays refused.
static bool rotations_fetch(const invocation *call, expectation *expected) {
    if (call->operands.count > 0 || option_given(call, &option_pinned) ||
        option_given(call, &option_rotations))
        return false;
    auto_buffer buffer chain = {0};
    failure why;
    return service_work(call, &(http_request){.method = "GET", .target = "/key"}, &chain, &why) ==
               0 &&
           expectation_follow(expected, &chain, call->where.socket, &why) == 0;
}

static int envelope_judge(const invocation *call, const buffer *envelope, expectation *expected) {
    const attest_expectation *demands = &expected->demands;
    attest_verdict verdict = attest_verify(envelope->data, envelope->size, demands);
    if (verdict.reason == ATTEST_BAD_SIGNATURE && rotations_fetch(call, expected))
        verdict = attest_verify(envelope->data, envelope->size, demands);
    auto_free char *detail = detail_word(&verdict, demands);
    int r = !detail ? -ENOMEM
            : option_given(call, &option_json)
                ? outcome_print_json(&verdict, detail, expected->rotated)
                : outcome_print(call, &verdict, detail, expected->rotated);
    json_decref(verdict.predicate);
    return r < 0 ? r : reason_status(verdict.reason);
}

static int verify_run(const invocation *call, failure *why) {
    auto_expectation expectation expected = {0};
    int r = expectation_read(call, &expected, why);
    if (r < 0)
        return r;
    attest_expectation *demands = &expected.demands;
    const char *file = call->operands.count > 0 ? call->operands.items[0] : NULL;
    char fresh[ATTEST_NONCE_SIZE];
    if (!file && !demands->nonce) {
        attest_nonce_new(fresh);
        demands->nonce = fresh;
    }
    auto_buffer buffer envelope = {0};
    r = file ? envelope_read(file, &envelope, why) : envelope_fetch(call, demands, &envelope, why);
    demands->now = time(NULL);
    return r < 0 ? r : envelope_judge(call, &envelope, &expected);
}

const cli_command verify_command = {
    .name = "verify",
    .summary = "check a signed report against a public key",
    .description =
        "Fetches a report with a fresh nonce, or reads FILE (- is standard input), and\n"
        "checks its signature, kind, nonce, age and result. --key is required. Without\n"
        "--nonce or --max-age, a FILE of any age is accepted. A fetch follows the host's\n"
        "rotations of the key; for a FILE, give them with --rotations.\n\n"
        "Exits 3 if the report is not to be believed, and 1 if it is authentic but\n"
        "failed or does not show what was asked.",
    .options = OPTIONS(EXPECTATION_OPTIONS, &option_json, &option_all),
    .operands = "[FILE]",
    .operands_most = 1,
    .run = verify_run,
};
