#pragma once
// Our settings among other people's. `ours` is an object whose keys are dotted paths, such as
// "sandbox.enabled". "permissions.deny" adds to the list that is there; the rest replace.
// Calls give 0 or -ENOMEM.

#include <jansson.h>

#define SETTING_DENY "permissions.deny"

int settings_merge(json_t *document, json_t *ours);
// Puts back what `before` had wherever ours still stand, and leaves all else.
int settings_unmerge(json_t *document, json_t *ours, const json_t *before);
// As a file holds it, or NULL.
char *settings_text(const json_t *document);
