#pragma once
// Reading the rules of sudo, doas and polkit. The functions that take `text` write into it.

#include "engine/base/list.h"

enum {
    RULES_FILE_MAX = 16 << 20
};

// Every way that a rule can spell the agent: names, and ids in decimal.
typedef struct {
    strings users, groups;
} identity;

// Whether a `permit` rule of this doas.conf applies to the agent.
bool doas_permits(char *text, const identity *agent);
// Whether these polkit rules, or this pkla file, name the agent outside a comment line.
bool polkit_names(char *text, const identity *agent);
// Adds each file or directory that this sudoers file, which lies in `directory`, includes.
// -ENOTSUP means that its effect may change while all files stay the same.
int sudoers_includes(char *text, const char *directory, strings *paths);
// Adds the path of each entry that does not start with a dot. A missing directory has none.
int rules_list(const char *directory, strings *paths);
