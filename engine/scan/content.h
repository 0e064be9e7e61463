#pragma once
// Whether a file is a secret by what is in it.

#include "engine/pass/pass.h"

enum {
    RULE_NAME_SIZE = 64
};

typedef struct {
    int error;                 // 0, or why it could not be read
    char rule[RULE_NAME_SIZE]; // a high-confidence rule that matches, or ""
} content_verdict;

// Has a worker read each regular file from its start; WALK_BATCH_MAX at most. Any thread may call
// this. Path patterns such as secrets.allow are the caller's affair.
int content_judge(pass_memory *memory, const policy *rules, const int *fds, size_t count,
                  content_verdict *out);

// The workers' side of this, and of a scan.
int content_serve(const work *request, buffer *reply);
int scan_serve(const work *request, buffer *reply);
