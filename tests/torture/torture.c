// torture witness|apply|revert allocation|call N
//
// Serves one request on the host that is declared, as the service would, with the Nth allocation
// or system call failing. Prints, as JSON, the outcome and what was left behind.

#include <dirent.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>

#include "attest/verify.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "server/routes.h"
#include "tests/torture/faults.h"

static int descriptors_open(void) {
    DIR *list = opendir("/proc/self/fd");
    int count = 0;
    while (list && readdir(list))
        count++;
    return list && closedir(list) == 0 ? count : -1;
}

static void outcome_print(const request *asked, attest_public_key key, const char *kind) {
    printf("{\"status\": %u", asked->status);
    if (asked->status != 200)
        return;
    attest_verdict verdict =
        attest_verify(asked->content, strlen(asked->content),
                      &(attest_expectation){&key, 1, kind, .max_age = -1, .now = time(NULL)});
    printf(", \"reason\": \"%s\", \"report\": ", attest_reason_code(verdict.reason));
    json_dumpf(verdict.predicate ? verdict.predicate : json_null(), stdout, JSON_ENCODE_ANY);
    json_decref(verdict.predicate);
}

static long request_torture(service *shared, const char *kind, fault_kind fault, long nth) {
    request asked = {shared, .query = json_pack("{ss}", "rows", "all")};
    auto_buffer buffer allowed = {0};
    auto_free char *path = text_format("/%s", kind);
    const route *found = routes_find(&asked, ROLE_OWNER,
                                     text_equal(kind, "witness") ? "GET" : "POST", path, &allowed);
    faults_arm(fault, nth);
    route_handle(found, &asked);
    long seen = faults_disarm();
    outcome_print(&asked, signer_public_key(shared->signer), kind);
    json_decref(asked.query);
    free(asked.content);
    return seen;
}

int main(int argc, char **argv) {
    int status = engine_worker_main(argc, argv);
    if (status >= 0 || argc != 4)
        return status >= 0 ? status : 2;
    signal(SIGPIPE, SIG_IGN);
    umask(077);
    service shared = {.where = {DEFAULT_CONFIG, DEFAULT_STATE, DEFAULT_SOCKET}};
    failure why;
    if (signer_open(&shared.where, &shared.signer, &why) < 0 ||
        engine_open(&shared.where, false, &shared.engine, &why) < 0) {
        fprintf(stderr, "%s\n", why.text);
        return 2;
    }
    long seen = request_torture(&shared, argv[1],
                                text_equal(argv[2], "call") ? FAULT_CALL : FAULT_ALLOCATION,
                                strtol(argv[3], NULL, 10));
    engine_close(shared.engine);
    signer_close(shared.signer);
    // glibc keeps these files open if a call fails within these very functions.
    endpwent();
    endgrent();
    int descriptors = descriptors_open();
    printf(", \"seen\": %ld, \"call\": %d, \"descriptors\": %d, \"allocations\": %ld}\n", seen,
           faults_failed_call(), descriptors, allocations_outstanding());
    return 0;
}
