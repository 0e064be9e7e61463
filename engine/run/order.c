// An order travels between two processes of one program: a head, the groups, and then strings.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/run/run.h"

typedef struct {
    uint32_t uid, gid, groups, fresh_home;
    uint32_t counts[3];
} order_head;

void run_order_clear(run_order *self) {
    account_clear(&self->agent);
    free(pointer_take(&self->directory));
    strings_clear(&self->command);
    strings_clear(&self->environment);
    strings_clear(&self->hide);
}

static int text_encode(buffer *out, const char *text) {
    return buffer_append(out, text, strlen(text) + 1);
}

int run_order_encode(const run_order *self, buffer *out) {
    const account *agent = &self->agent;
    const strings *lists[] = {&self->command, &self->environment, &self->hide};
    order_head head = {agent->uid, agent->gid, (uint32_t)agent->group_count, self->fresh_home, {0}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        head.counts[i] = (uint32_t)lists[i]->count;
    if (buffer_append(out, &head, sizeof head) < 0 ||
        buffer_append(out, agent->groups, agent->group_count * sizeof(gid_t)) < 0 ||
        text_encode(out, agent->home) < 0 || text_encode(out, self->directory) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        strings_foreach(item, lists[i]) {
            if (text_encode(out, item) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

// The buffer's own NUL ends a string that was cut short, and leaves `*at` past the end.
static char *text_decode(const buffer *bytes, size_t *at) {
    const char *text = *at < bytes->size ? bytes->data + *at : "";
    *at += strlen(text) + 1;
    return strdup(text);
}

int run_order_decode(const buffer *bytes, run_order *out) {
    order_head head;
    if (bytes->size < sizeof head)
        return -EPROTO;
    memcpy(&head, bytes->data, sizeof head);
    size_t groups_size = head.groups * sizeof(gid_t), at = sizeof head + groups_size;
    if (at > bytes->size || head.groups == 0 || head.counts[0] == 0)
        return -EPROTO;
    *out = (run_order){{.uid = head.uid, .gid = head.gid, .group_count = head.groups},
                       .fresh_home = head.fresh_home};
    if (!(out->agent.groups = malloc(groups_size)) ||
        !(out->agent.home = text_decode(bytes, &at)) || !(out->directory = text_decode(bytes, &at)))
        return -ENOMEM;
    memcpy(out->agent.groups, bytes->data + sizeof head, groups_size);
    strings *lists[] = {&out->command, &out->environment, &out->hide};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        while (lists[i]->count < head.counts[i] && at <= bytes->size) {
            if (strings_adopt(lists[i], text_decode(bytes, &at)) < 0)
                return -ENOMEM;
        }
    }
    return at == bytes->size ? 0 : -EPROTO;
}
