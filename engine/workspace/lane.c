#include "engine/workspace/lane.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

bool object_id_parse(const char *text, object_id *out) {
    size_t size = strspn(text, "0123456789abcdef");
    if (size != 40 && size != 64)
        return false;
    memcpy(out->hex, text, size);
    out->hex[size] = '\0';
    return true;
}

// It serves as a file name, a branch, a part of a ref and a jj workspace's name.
bool lane_name_valid(const char *name) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
    size_t size = strlen(name);
    const char *suffix = strrchr(name, '.');
    return size <= LANE_NAME_MAX && strspn(name, allowed) == size &&
           isalnum((unsigned char)name[0]) && !strstr(name, "..") && !text_equal(name, "HEAD") &&
           !(suffix && TEXT_IS_ONE_OF(suffix, ".", ".lock"));
}

void lane_clear(lane *self) {
    free(self->name);
    free(self->repository);
    free(self->git_dir);
    free(self->path);
    free(self->follows);
    free(self->git);
    free(self->jj);
    json_decref(self->facts);
    *self = (lane){0};
}

void lane_list_clear(lane_list *self) {
    for (size_t i = 0; i < self->count; i++)
        lane_clear(&self->items[i]);
    free(self->items);
    *self = (lane_list){0};
}

void lane_state_clear(lane_state *self) {
    strings_clear(&self->heads);
}

int lane_job_begin(lane_job *self, pass_memory *memory, const policy *rules, failure *why) {
    *self = (lane_job){.memory = memory, .rules = rules, .notes = json_array(), .why = why};
    int r = self->notes ? account_by_name(rules->agent, &self->agent) : -ENOMEM;
    if (r == -ENOENT)
        return failure_set(why, LANE_REFUSED,
                           "the agent's account, %s, does not exist; run 'isolation apply' first",
                           rules->agent);
    if (r < 0)
        return failure_set(why, r, "cannot look up %s: %s", rules->agent, strerror(-r));
    if (self->agent.uid == 0 || self->agent.uid == rules->owner.uid)
        return failure_set(why, LANE_REFUSED, "the agent, %s, has no account of its own",
                           rules->agent);
    return 0;
}

void lane_job_end(lane_job *self) {
    account_clear(&self->agent);
    json_decref(pointer_take(&self->notes));
}

int lane_note(lane_job *job, const char *format, ...) {
    char text[sizeof(failure)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return json_array_append_new(job->notes, text_json(text)) < 0 ? -ENOMEM : 0;
}

char *lane_agent_email(const lane_job *job) {
    return text_format("%s@isolation.invalid", job->agent.name);
}

char *lanes_directory(const char *state) {
    auto_free char *real = realpath(state, NULL);
    return text_format("%s-lanes", real ? real : state);
}
