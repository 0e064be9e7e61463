#include "engine/platform/darwin/view_profile.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

// A program that launchd, the Finder or another application started would be outside the sandbox.
#define PREAMBLE "(version 1)\n(allow default)\n(deny job-creation lsopen appleevent-send)\n"
#define HIDE "file-read-data file-read-xattr file-write* file-link file-clone process-exec"

static int rule_add(const char *operations, const char *filter, const char *path, size_t size,
                    buffer *profile, strings *parameters) {
    size_t number = parameters->count / 2;
    int r = buffer_printf(profile, "(deny %s (%s (param \"P%zu\")))\n", operations, filter, number);
    if (r == 0 && (r = strings_adopt(parameters, text_format("P%zu", number))) == 0)
        r = strings_adopt(parameters, strndup(path, size));
    return r;
}

// Rules go by path, so the directories above must not be renamed or cloned either.
int view_profile_make(const strings *targets, buffer *profile, strings *parameters) {
    int r = buffer_printf(profile, PREAMBLE);
    for (size_t i = 0; r == 0 && i < targets->count; i++) {
        const char *path = targets->items[i];
        r = rule_add(HIDE, "subpath", path, strlen(path), profile, parameters);
        for (const char *end = path; r == 0 && (end = strchr(end + 1, '/'));)
            r = rule_add("file-write-unlink file-clone", "literal", path, (size_t)(end - path),
                         profile, parameters);
    }
    return r;
}
