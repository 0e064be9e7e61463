// From a directory and a name to a lane of the record.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/repository.h"
#include "engine/workspace/tasks.h"

static int name_check(lane_job *job, const char *name) {
    if (!name || lane_name_valid(name))
        return 0;
    return failure_set(job->why, LANE_REFUSED,
                       "'%.100s' is no name for a lane: use up to %d letters, digits, '.', '_' and "
                       "'-', starting with a letter or digit, that git takes for a branch",
                       name, LANE_NAME_MAX);
}

static lane *list_holding(const lane_list *all, const char *directory) {
    for (size_t i = 0; i < all->count; i++) {
        if (path_below(directory, all->items[i].path))
            return &all->items[i];
    }
    return NULL;
}

static bool lane_belongs(const lane *self, const lane *place) {
    return text_equal(self->repository, place->repository) ||
           (place->git_dir && text_equal(self->git_dir, place->git_dir));
}

// Without a name, the repository's only lane. 1 if there is none.
static int list_pick(lane_job *job, const lane_list *all, const lane *place, const char *name,
                     lane **out) {
    auto_buffer buffer names = {0};
    size_t matches = 0;
    for (lane *each = all->items; each && each < all->items + all->count; each++) {
        if (!lane_belongs(each, place))
            continue;
        if (buffer_printf(&names, "%s%s", names.size ? ", " : "", each->name) < 0)
            return -ENOMEM;
        if (!name || text_equal(each->name, name)) {
            *out = each;
            matches++;
        }
    }
    if (matches > 1)
        return failure_set(job->why, LANE_REFUSED, "%s has several lanes; choose with --name: %s",
                           place->repository, names.data);
    if (matches == 1)
        return 0;
    if (names.size == 0)
        return failure_set(job->why, 1, "%s has no lane; 'isolation workspace open' makes one",
                           place->repository);
    return failure_set(job->why, 1, "%s has no lane %s, only: %s", place->repository, name,
                       names.data);
}

// A repository that is gone still names its lanes.
static int top_find(lane_job *job, const lane_list *all, const char *directory, bool exists,
                    char **top) {
    const lane *named = list_holding(all, directory);
    for (size_t i = 0; !named && i < all->count; i++) {
        if (text_equal(all->items[i].repository, directory))
            named = &all->items[i];
    }
    if (named)
        return (*top = strdup(named->repository)) ? 0 : -ENOMEM;
    if (!exists)
        return failure_set(job->why, LANE_REFUSED, "%s does not exist", directory);
    int r = repository_find(directory, top);
    if (r == -ENOENT)
        return failure_set(job->why, LANE_REFUSED, "%s is not in a git or jj repository",
                           directory);
    return r;
}

static void lane_move(lane *from, lane *to) {
    // The worktree that it was opened from may be gone, while the repository lives.
    if (access(from->repository, F_OK) < 0) {
        free(from->repository);
        from->repository = pointer_take(&to->repository);
    }
    lane_clear(to);
    *to = *from;
    *from = (lane){0};
}

int lane_find(lane_job *job, const lane_order *order, bool quick, lane *out) {
    auto_lanes lane_list all = {0};
    int r = name_check(job, order->name);
    if (r < 0 || (r = lane_record_list(job->memory->where->state, &all, job->why)) < 0)
        return r;
    auto_free char *real = realpath(order->directory, NULL);
    if (!real && errno == ENOMEM)
        return -ENOMEM;
    const char *directory = real ? real : order->directory;
    if ((r = top_find(job, &all, directory, real, &out->repository)) < 0)
        return r;
    lane *found = order->name ? NULL : list_holding(&all, directory);
    r = found ? 0 : list_pick(job, &all, out, order->name, &found);
    if (r > 0 && !quick && (r = repository_identify(job, out)) == 0)
        r = list_pick(job, &all, out, order->name, &found);
    if (r == 0 && found)
        lane_move(found, out);
    return r;
}

int lane_enter(lane_job *job, const lane_order *order, lane *out) {
    int r = lane_find(job, order, false, out);
    if (r != 0)
        return r < 0 ? r : LANE_REFUSED;
    if (!out->ready)
        return failure_set(job->why, LANE_REFUSED,
                           "lane %s was left half opened or half closed; open or close it again",
                           out->name);
    return lane_repository_check(job, out);
}
