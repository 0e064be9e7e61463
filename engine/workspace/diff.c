#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/programs.h"
#include "engine/workspace/review.h"
#include "engine/workspace/tasks.h"

enum {
    PATCH_MIB = 64
};

// git looks for a NUL only near the start of a file, and a later one must not end the patch.
static int text_append(buffer *out, buffer *bytes) {
    pieces_foreach(piece, bytes, '\0') {
        if ((piece > bytes->data && buffer_printf(out, "\\x00") < 0) ||
            buffer_append(out, piece, strlen(piece)) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int patch_append(const review *self, const review_part *part, bool as_text, buffer *out) {
    auto_free char *old = text_format("--src-prefix=a/%s", part->prefix);
    auto_free char *new = text_format("--dst-prefix=b/%s", part->prefix);
    auto_buffer buffer patch = {0};
    if (!old || !new)
        return -ENOMEM;
    int r = review_run(self, part,
                       *OWNER_GIT("diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff",
                                  "--no-textconv", "--no-color", "--ignore-submodules=none",
                                  "--submodule=short", old, new, as_text ? "--text" : "--patch",
                                  part->from.hex, part->tip.hex),
                       &patch);
    if (r == 0 && out->size + patch.size > (size_t)PATCH_MIB << 20)
        return failure_set(self->job->why, LANE_REFUSED,
                           "the patch is larger than the limit of %d MiB; see --summary",
                           PATCH_MIB);
    return r < 0 ? r : text_append(out, &patch);
}

int lane_diff(lane_job *job, const lane_order *order, lane *subject, json_t *answer) {
    auto_review review seen = {0};
    int r = lane_enter(job, order, subject);
    if (r < 0 || (r = review_begin(&seen, job, subject)) < 0 || (r = review_examine(&seen)) < 0 ||
        (r = review_fields_add(&seen, answer)) < 0 ||
        (r = field_set(answer, "unsaved", json_boolean(seen.unsaved))) < 0 || order->summary)
        return r;
    auto_buffer buffer patch = {0};
    for (size_t i = 0; r == 0 && i < seen.count; i++)
        r = patch_append(&seen, &seen.parts[i], order->text, &patch);
    return r < 0 ? r : field_set(answer, "patch", text_json(patch.data ? patch.data : ""));
}
