// Not built yet.

#include <errno.h>

#include "engine/claude/claude.h"

void managed_claude_take(const pass_request *request) {
    (void)request;
}

void managed_claude_revert(const pass_request *request) {
    (void)request;
}

void agent_claude_take(const pass_request *request) {
    (void)request;
}

void agent_claude_revert(const pass_request *request) {
    (void)request;
}
