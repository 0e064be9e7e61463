#include "engine/scan/content.h"

#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/scan/scanner.h"

// The worker has read untrusted bytes, so its words are checked before they reach a report.
static bool verdict_is_sound(const content_verdict *self) {
    size_t size = strnlen(self->rule, sizeof self->rule);
    return self->error <= 0 && size < sizeof self->rule &&
           size == strspn(self->rule, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                      "0123456789._-");
}

int content_judge(pass_memory *memory, const policy *rules, const int *fds, size_t count,
                  content_verdict *out) {
    if (count == 0)
        return 0;
    auto_buffer buffer reply = {0};
    int r = worker_pool_call(&memory->workers,
                             &(work){WORK_CONTENT, rules->scan, strlen(rules->scan), fds, count},
                             &reply);
    if (r < 0)
        return r;
    if (reply.size != count * sizeof *out)
        return -EPROTO;
    memcpy(out, reply.data, reply.size);
    for (size_t i = 0; i < count; i++) {
        if (!verdict_is_sound(&out[i]))
            return -EPROTO;
    }
    return 0;
}

// A worker keeps its scanner for as long as the settings stay the same.
static int scanner_kept(const char *settings, scanner **out) {
    static scanner *kept;
    static char *kept_settings;
    int r = 0;
    if (!kept || !text_equal(settings, kept_settings)) {
        scanner_close(&kept);
        free(kept_settings);
        kept_settings = strdup(settings);
        r = kept_settings ? scanner_open(settings, &kept) : -ENOMEM;
    }
    *out = kept;
    return r;
}

static content_verdict source_judge(const char *settings, source *text) {
    scanner *judge;
    scan_outcome outcome;
    content_verdict verdict = {.error = scanner_kept(settings, &judge)};
    if (verdict.error == 0)
        verdict.error = scanner_run(judge, text, SCAN_FIRST_HIGH, &outcome);
    if (verdict.error == 0 && outcome.count > 0)
        snprintf(verdict.rule, sizeof verdict.rule, "%s", outcome.findings[0].rule->name);
    return verdict;
}

content_verdict content_judge_bytes(const char *settings, const void *bytes, size_t size) {
    return source_judge(settings, &(source){.bytes = bytes, .bounded = true, .size = size});
}

content_verdict content_judge_stream(const char *settings, int fd, uint64_t size) {
    source text = {.fd = fd, .stream = true, .bounded = true, .size = size};
    content_verdict verdict = source_judge(settings, &text);
    if (verdict.error == 0)
        verdict.error = source_drain(&text);
    return verdict;
}

int content_serve(const work *request, buffer *reply) {
    int r = 0;
    for (size_t i = 0; r == 0 && i < request->fd_count; i++) {
        content_verdict verdict = source_judge(request->bytes, &(source){.fd = request->fds[i]});
        r = buffer_append(reply, &verdict, sizeof verdict);
    }
    return r;
}
