#pragma once
// The steps that orient Claude Code.

#include "engine/pass/pass.h"

void managed_claude_take(const pass_request *request);
void managed_claude_revert(const pass_request *request);
void agent_claude_take(const pass_request *request);
void agent_claude_revert(const pass_request *request);
