#pragma once
// The steps that orient Claude Code.

#include "engine/pass/pass.h"

void managed_claude_take(const pass_request *request);
void managed_claude_revert(const pass_request *request);
void agent_claude_take(const pass_request *request);
void agent_claude_revert(const pass_request *request);

// The process that edits the agent's settings. -1 unless the arguments ask for it.
int claude_editor_main(int argc, char **argv);
