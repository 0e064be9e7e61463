#pragma once
// What the files of a survey share.

#include <pthread.h>

#include "engine/scan/manifest.h"
#include "engine/scan/survey.h"
#include "engine/walk.h"

typedef enum {
    SKIP_BINARY,
    SKIP_UNREADABLE,
    SKIP_SPECIAL,
    SKIP_SYMLINK,
    SKIP_ALLOWED,
    SKIP_EXCLUDED,
    SKIP_KIND_COUNT
} skip_kind;

struct survey {
    char *settings; // or NULL
    strings roots;
    globs allow, exclude;
    confidence least;
    bool all, lists_skipped, binds;

    scanner *scanners[WALK_THREADS_MAX]; // each opened by the thread that first needs it
    rows *rows;
    atomic_uint_least64_t files, bytes, skipped[SKIP_KIND_COUNT];

    pthread_mutex_t lock; // over these two
    json_t *details;      // what rows have no place for, by rule and target
    manifest digests;
};

typedef struct {
    const char *name; // as it is shown
    bool asked;       // by name, so it is never skipped in silence
    bool allowed;
    size_t thread;
} survey_item;

bool survey_allows(const survey *self, const char *directory, const char *name);
bool survey_excludes(const survey *self, const char *directory, const char *name);
int survey_read(survey *self, const survey_item *item, source *text);
void survey_skip(survey *self, const survey_item *item, skip_kind kind);
void survey_fail(survey *self, const survey_item *item, int error);
