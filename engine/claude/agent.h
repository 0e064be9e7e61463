#pragma once
// The agent's ~/.claude, while a step is at work in it.

#include "engine/claude/place.h"

#define STEP STEP_AGENT_CLAUDE
#define DIRECTORY_NAME ".claude"

typedef struct {
    const pass_request *request;
    uid_t uid;
    gid_t gid;
    char *path;
    int fd; // -1 if there is no such directory
    // "home", "uid" and "gid"; the directory's "former" owner, group and mode unless we made it;
    // our "links"; whether we wrote the "memory"; and the settings' "memo" and "digest".
    json_t *ledger;
} agent_place;

void agent_links_take(agent_place *self, const strings *shares);
void agent_settings_take(agent_place *self);
// 1 if it changed anything, 0, or a negative errno.
int agent_settings_revert(agent_place *self);
void agent_place_report(const agent_place *self, const char *name, const char *flaw, int error,
                        const char *purpose);
