#pragma once
// What kind of directory the walk has come to, and what is due there. Nothing here changes or
// reports anything.

#include "engine/pass/zone.h"

typedef enum {
    DIRECTORY_IGNORED = 1,
    DIRECTORY_SHARED,
    DIRECTORY_PRIVATE,
    DIRECTORY_EXCLUDED,
    DIRECTORY_SECRET,
    DIRECTORY_POINTED,
    DIRECTORY_SEALED,
} directory_kind;

typedef struct {
    target found;
    zone where; // of its entries
    directory_kind kind;
    unsigned circumstances;
    bool remembered, claimed, due_on_leaving, birth_changed;
    bool held, files_skipped;
    bool links_only; // since a link can make a secret of a file that is yet to be opened
    atomic_bool unsafe;
} directory_state;

// Fills in its kind and the zone of its entries. `parent` is NULL at the top of a walk.
int directory_classify(pass *self, const zone *outer, const char *parent, directory_state *state);
duty directory_duty(const pass *self, const walk_directory *directory);
// Pins a directory under `top` and finds its zone. -ENOENT if a walk would not come there.
int directory_descend(pass *self, const char *top, const char *directory, zone *where);
