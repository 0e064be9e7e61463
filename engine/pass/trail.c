#include "engine/pass/trail.h"

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/pass/ways.h"
#include "engine/pass/zone.h"

enum {
    SYMLINKS_MAX = 40
}; // as in the kernel

typedef struct {
    pass *pass;
    const char *origin;
    trail_end at;
    size_t closed_size; // of the path of the directory that keeps the agent out, or 0
    unsigned symlinks;
} trail;

void trail_end_clear(trail_end *self) {
    fd_release(&self->fd);
    free(pointer_take(&self->path));
}

// Takes both over; either may be a failure.
static int trail_move(trail *self, int fd, char *path) {
    trail_end_clear(&self->at);
    self->at.fd = fd;
    self->at.path = path;
    if (fd < 0 || !path)
        return fd < 0 ? fd : -ENOMEM;
    if (strlen(path) < self->closed_size)
        self->closed_size = 0;
    return inode_stat(fd, "", &self->at.info);
}

static int trail_restart(trail *self) {
    self->closed_size = 0;
    return trail_move(self, inode_pin(AT_FDCWD, "/"), strdup("/"));
}

// Looks at the directory in which the next name is looked up.
static int directory_pass(trail *self, bool has_entry) {
    pass *shared = self->pass;
    const char *path = self->at.path;
    if (self->closed_size || pass_top_of(shared, path))
        return 0;
    inquiry_answer answer = {.rights = RIGHT_SEARCH};
    int r = ways_find(shared, path)
                ? 0
                : inquiry_ask(&shared->inquiry, self->at.fd, RIGHT_SEARCH, &answer);
    if (r < 0)
        return r;
    if (!answer.rights || ways_close(shared, path)) {
        self->closed_size = strlen(path);
        return 0;
    }
    // In a sticky directory the agent can add names, but not replace one that is there.
    bool sticks = has_entry && self->at.info.mode & S_ISVTX;
    if (!pass_first_sight(shared, sticks ? "sticky" : "above", path))
        return 0;
    target found;
    target_init(&found, path, "", self->at.fd);
    found.info = self->at.info;
    duty due =
        zone_pointed_duty(shared, &(zone){.scope = path, .origin = self->origin}, &found, true);
    due.scope_kind = SCOPE_INODE;
    due.goal = sticks ? GOAL_KEEP : due.goal;
    target_settle(shared->scouts, &found, &due);
    return 0;
}

// Steps to entry `name`. For a symlink it stays, and gives the link's text.
static int trail_step(trail *self, const char *name, char **link) {
    if (!S_ISDIR(self->at.info.mode))
        return -ENOENT;
    if (text_equal(name, ".."))
        return trail_move(self, inode_pin(self->at.fd, name), path_parent(self->at.path));
    target found;
    auto_close int fd = inode_pin(self->at.fd, name);
    target_init(&found, self->at.path, name, fd);
    bool absent = fd == -ENOENT || fd == -ENAMETOOLONG;
    int r = fd < 0 && !absent ? fd : directory_pass(self, !absent);
    if (r < 0 || (r = absent ? -ENOENT : inode_stat(fd, "", &found.info)) < 0)
        return r;
    if (found.info.uid == self->pass->ids.agent) {
        target_intruded(self->pass->scouts, &found, STEP_DENY_CONTROL);
        return TRAIL_INTRUDED;
    }
    name_room room;
    name = name_as_stored(fd, name, &room); // as the walk will meet it
    if (!S_ISLNK(found.info.mode))
        return trail_move(self, fd_take(&fd), path_join(self->at.path, name));
    if (++self->symlinks > SYMLINKS_MAX)
        return -ENOENT;
    return (*link = symlink_read(fd)) ? 0 : last_error();
}

static int trail_break(trail *self, const char *name, const char *rest) {
    auto_free char *missing = text_format("%s/%s/%s", self->at.path, name, rest ? rest : "");
    trail_end_clear(&self->at);
    return missing && (self->at.path = path_tidy(missing)) ? -ENOENT : -ENOMEM;
}

static int trail_walk(trail *self, const char *path) {
    auto_free char *route = strdup(path);
    int r = route ? trail_restart(self) : -ENOMEM;
    char *rest = route;
    for (const char *name; r == 0 && (name = strsep(&rest, "/"));) {
        auto_free char *link = NULL;
        if (!name[0] || text_equal(name, "."))
            continue;
        if ((r = trail_step(self, name, &link)) == -ENOENT)
            return trail_break(self, name, rest);
        if (r < 0 || !link)
            continue;
        rest = path_join(link, rest ? rest : "");
        free(route);
        route = rest;
        r = !route ? -ENOMEM : link[0] == '/' ? trail_restart(self) : 0;
    }
    return r;
}

int trail_follow(pass *self, const char *path, const char *origin, trail_end *out) {
    trail way_there = {self, origin, .at.fd = -1};
    int r = trail_walk(&way_there, path);
    if (r < 0 && (r != -ENOENT || !way_there.at.path)) {
        trail_end_clear(&way_there.at);
        return r == -ENOENT ? -EIO : r;
    }
    *out = way_there.at;
    out->closed = way_there.closed_size && strlen(out->path) > way_there.closed_size;
    return r;
}
