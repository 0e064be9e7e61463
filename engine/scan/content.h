#pragma once
// Whether a file is a secret by what is in it.

#include "engine/declaration/scan_rules.h"
#include "engine/pass/pass.h"

typedef struct {
    int error;                 // 0, or why it could not be read
    char rule[RULE_NAME_SIZE]; // a high-confidence rule that matches, or ""
} content_verdict;

// Has a worker read each regular file from its start; WALK_BATCH_MAX at most. Any thread may call
// this. Path patterns such as secrets.allow are the caller's affair.
int content_judge(pass_memory *memory, const policy *rules, const int *fds, size_t count,
                  content_verdict *out);

// These two judge in this process, so they are for a worker's one thread. `settings` is the
// policy's `scan`, which the request has to bring along.
content_verdict content_judge_bytes(const char *settings, const void *bytes, size_t size);
// The next `size` bytes of a pipe, such as one blob from `git cat-file --batch`, in constant
// memory. Unless there is an error, exactly those were read.
content_verdict content_judge_stream(const char *settings, int fd, uint64_t size);

// The workers' side of content_judge(), and of a scan.
int content_serve(const work *request, buffer *reply);
int scan_serve(const work *request, buffer *reply);
