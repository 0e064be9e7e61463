#pragma once
// Fetching a signed report and printing it in the form that the options ask for.

#include "cli/output.h"

extern const cli_option option_envelope, option_all, option_nonce;
#define REPORT_OPTIONS &option_json, &option_envelope, &option_all, &option_nonce

typedef struct {
    const char *method, *path;
    const char *query; // the route's own, such as "full=true", or NULL
    const char *body;  // JSON, or NULL
} report_route;

typedef struct {
    buffer envelope;
    json_t *predicate; // its signature is not checked: the kernel vouches for the service
} report;

void report_clear(report *self);
#define auto_report __attribute__((cleanup(report_clear)))

// Refuses a nonce that no report could carry. NULL is fine.
int report_check_nonce(const char *nonce, failure *why);
// The signed bytes alone, for `nonce` (or NULL) and as --all asks.
int report_fetch_envelope(const invocation *call, const report_route *route, const char *nonce,
                          buffer *envelope, failure *why);
int report_fetch(const invocation *call, const report_route *route, report *out, failure *why);

bool report_is_for_people(const invocation *call);
// The table and the verdict. 0 or -ENOMEM.
int report_print_for_people(const invocation *call, const json_t *predicate);
// These two give the exit status, or a negative errno.
int report_print(const invocation *call, const report *self);
int report_fetch_and_print(const invocation *call, const report_route *route, failure *why);
