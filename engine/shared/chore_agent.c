// What the agent's jj needs in the agent's own home.
//
// jj keeps a repository's config in ~/.config/jj/repos/<config-id>/. Where it finds no metadata
// there it writes config-id anew, which the agent may not. The owner's config is not copied.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/protobuf.h"
#include "engine/base/text.h"
#include "engine/shared/chore.h"
#include "engine/shared/surface.h"

#define METADATA "metadata.binpb"

enum {
    CONFIG_ID_SIZE = 20,
    CONFIG_MAX = 1 << 20
};

typedef struct {
    const char *home;
    bool change, present;
    strings *answer;
} setup;

// Empty content stands for no file.
static int file_settle(const setup *self, const char *directory, const char *name,
                       const buffer *content) {
    auto_free char *path = path_join(directory, name);
    int r = path ? strings_add(self->answer, path) : -ENOMEM;
    if (r < 0 || !self->change)
        return r;
    if (content->size == 0) {
        r = unlink(path) < 0 ? last_error() : 0;
        (void)rmdir(directory); // unless the agent keeps something of its own there
        return r;
    }
    r = directory_ensure(directory, 0755);
    return r < 0 ? r : file_replace(path, content->data, content->size, 0644);
}

static int metadata_settle(const setup *self, const char *store) {
    auto_buffer buffer id = {0}, found = {0}, wanted = {0};
    int r = chore_file_read(store, "config-id", CONFIG_MAX, &id);
    // The owner's own jj refuses any other id.
    if (r < 0 || !name_is_hex(id.data, CONFIG_ID_SIZE))
        return r == -ENOENT || r == -EACCES ? 0 : r;
    auto_free char *directory = text_format("%s/.config/jj/repos/%s", self->home, id.data);
    if (!directory ||
        (self->present && protobuf_append(&wanted, 1, (bytes){store, strlen(store)}) < 0))
        return -ENOMEM;
    if ((r = chore_file_read(directory, METADATA, CONFIG_MAX, &found)) < 0 && r != -ENOENT)
        return r;
    return bytes_equal((bytes){found.data, found.size}, (bytes){wanted.data, wanted.size})
               ? 0
               : file_settle(self, directory, METADATA, &wanted);
}

static int stanza_append(buffer *stanza, const char *path) {
    int r = buffer_printf(stanza, "\tdirectory = \"");
    for (; r == 0 && *path; path++)
        r = *path == '\n' ? buffer_printf(stanza, "\\n")
                          : buffer_printf(stanza, "%s%c", strchr("\"\\", *path) ? "\\" : "", *path);
    return r < 0 ? r : buffer_printf(stanza, "\"\n");
}

// jj trusts another user's repository only in part, unless safe.directory names it.
static int trust_settle(const setup *self, const char *git_dir, const char *repository) {
    auto_buffer buffer stanza = {0}, found = {0}, wanted = {0};
    auto_free char *directory = path_join(self->home, ".config/git");
    if (!directory || buffer_printf(&stanza, "\n[safe]\n") < 0 ||
        stanza_append(&stanza, repository) < 0 || stanza_append(&stanza, git_dir) < 0)
        return -ENOMEM;
    int r = chore_file_read(directory, "config", CONFIG_MAX, &found);
    if (r < 0 && r != -ENOENT)
        return r;
    const char *text = found.data ? found.data : "", *at = strstr(text, stanza.data);
    if (self->present == (at != NULL))
        return 0;
    r = at ? buffer_printf(&wanted, "%.*s%s", (int)(at - text), text, at + stanza.size)
           : buffer_printf(&wanted, "%s%s", text, stanza.data);
    return r < 0 ? r : file_settle(self, directory, "config", &wanted);
}

int chore_configure_agent(const strings *words, strings *answer, failure *why) {
    auto_account account agent = {0};
    int r = words->count == 4 ? account_by_uid(getuid(), &agent) : -EINVAL;
    if (r < 0)
        return r;
    const setup self = {agent.home, !text_equal(words->items[0], "check"),
                        !text_equal(words->items[0], "undo"), answer};
    if ((r = metadata_settle(&self, words->items[1])) == 0)
        r = trust_settle(&self, words->items[2], words->items[3]);
    return r < 0 ? failure_set(why, r, "%s/.config: %s", agent.home, strerror(-r)) : 0;
}
