// Apart from the rest, since the command line asks this too, before it stops the service.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/install/purge.h"

static char *lane_field(const json_t *entry, const char *key) {
    const char *text = json_string_value(json_object_get(entry, key));
    return text_unescape(text ? text : "");
}

static int work_refuse(const json_t *entry, size_t count, failure *why) {
    auto_free char *name = lane_field(entry, "name"), *state = lane_field(entry, "state");
    auto_free char *repository = lane_field(entry, "repository");
    if (!name || !state || !repository)
        return -ENOMEM;
    return failure_set(why, -EBUSY,
                       "nothing was removed, since %zu lane%s may hold work that is not accepted, "
                       "such as '%s' of %s (%s). See 'isolation workspace list', then accept the "
                       "work or close with --discard; both need the service, which 'sudo "
                       "isolation bootstrap' starts",
                       count, count == 1 ? "" : "s", name, repository, state);
}

int purge_check_work(const json_t *lanes, failure *why) {
    const json_t *entry, *example = NULL;
    size_t index, count = 0;
    json_array_foreach(lanes, index, entry) {
        if (!json_is_false(json_object_get(entry, "unaccepted"))) {
            example = entry;
            count++;
        }
    }
    return count > 0 ? work_refuse(example, count, why) : 0;
}
