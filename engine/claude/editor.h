#pragma once
// The agent may have written its settings, so root never parses them. A process that runs as nobody
// does, and keeps what it needs for undoing in a memo that root only stores.

#include <jansson.h>

#include "engine/base/failure.h"
#include "engine/base/list.h"

typedef struct {
    json_t *ours;     // as for settings_merge(); NULL takes ours out
    const char *memo; // of the edit before, or NULL
    bool first;       // the file is not one that we wrote
    const char *text;
} settings_edit;

typedef struct {
    bool unchanged; // it had ours already; or without ours, it says what it did at first
    char *memo, *text;
} settings_edited;

// -EBADMSG if the text is no JSON object, and then `why` says what is wrong with it.
int editor_run(const settings_edit *edit, settings_edited *out, failure *why);
void settings_edited_clear(settings_edited *self);
#define auto_edited __attribute__((cleanup(settings_edited_clear)))
