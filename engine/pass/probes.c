// A request is a run of records, each a probe_order and a NUL-terminated path. The reply has one
// probe_outcome for each.

#include "engine/pass/probes.h"

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

enum {
    BATCH_SIZE = 64 * 1024,
    BATCH_SECONDS = 15
};

typedef struct {
    uint8_t step, kinds;
    bool control;
} probe_order;

typedef struct {
    uint32_t allowed;
    int32_t error;
} probe_outcome;

static const char *record_read(const char **at, probe_order *order) {
    memcpy(order, *at, sizeof *order);
    const char *path = *at + sizeof *order;
    *at = path + strlen(path) + 1;
    return path;
}

static void kinds_describe(unsigned kinds, char text[128]) {
    static const char *const verbs[PROBE_COUNT] = {
        [PROBE_READ] = "read",
        [PROBE_ENTER] = "enter",
        [PROBE_WRITE] = "write",
        [PROBE_CREATE] = "create files in",
        [PROBE_REMOVE] = "delete or rename",
        [PROBE_CHMOD] = "chmod",
    };
    char *end = stpcpy(text, "");
    for (unsigned kind = 0; kind < PROBE_COUNT; kind++) {
        if (kinds & PROBE_BIT(kind))
            end = stpcpy(stpcpy(end, end == text ? "" : ", "), verbs[kind]);
    }
}

static void outcome_report(scout *self, probe_order order, const char *path,
                           probe_outcome outcome) {
    rows *out = self->pass->request.out;
    // What has gone since the walk is no target any more.
    if (!order.control && !outcome.allowed &&
        (outcome.error == -ENOENT || outcome.error == -ENOTDIR || outcome.error == -ESTALE))
        return;
    char tried[128];
    kinds_describe(outcome.allowed && !order.control ? outcome.allowed : order.kinds, tried);
    if (order.control && outcome.allowed != order.kinds)
        rows_addf(out, order.step, ROW_ERROR, path, "isolation apply",
                  "the agent should be able to %s it and could not, so refusals prove nothing",
                  tried);
    else if (order.control)
        rows_addf(out, order.step, ROW_OK, path, NULL, "control: the agent could %s it", tried);
    else if (outcome.allowed)
        rows_addf(out, order.step, ROW_DRIFT, path, "isolation apply", "the agent could %s it",
                  tried);
    else if (outcome.error)
        rows_add_error(out, order.step, path, "tell whether the agent was refused", outcome.error);
    else if (rows_listing(out, order.step, ROW_OK))
        rows_addf(out, order.step, ROW_OK, path, NULL, "refused: %s", tried);
    else
        self->ok++;
}

static int batch_exchange(scout *self) {
    auto_buffer buffer reply = {0};
    int r = 0;
    // The agent can stop a process of its own, which must not hold up other jobs for long.
    if (!self->prober && (r = worker_start(self->pass->agent.name, &self->prober)) == 0)
        r = worker_limit(self->prober, BATCH_SECONDS);
    if (r < 0 ||
        (r = worker_call(self->prober,
                         &(work){WORK_PROBES, self->probes.data, self->probes.size, NULL, 0},
                         &reply)) < 0)
        return r;
    const char *at = self->probes.data, *end = at + self->probes.size;
    for (size_t offset = 0; at < end; offset += sizeof(probe_outcome)) {
        probe_order order;
        probe_outcome outcome;
        if (offset + sizeof outcome > reply.size)
            return -EPROTO;
        memcpy(&outcome, reply.data + offset, sizeof outcome);
        const char *path = record_read(&at, &order);
        outcome_report(self, order, path, outcome);
    }
    return 0;
}

static void batch_send(scout *self) {
    int r = self->probes.size > 0 ? batch_exchange(self) : 0;
    if (r < 0)
        rows_add_error(self->pass->request.out, STEP_DENY_CONTROL,
                       self->probes.data + sizeof(probe_order),
                       "try it, and those after it, as the agent", r);
    self->probes.size = 0;
}

static void order_add(scout *self, probe_order order, const char *directory, const char *name) {
    auto_free char *path = path_join(directory, name);
    size_t size = self->probes.size;
    if (!path || buffer_append(&self->probes, &order, sizeof order) < 0 ||
        buffer_append(&self->probes, path, strlen(path) + 1) < 0) {
        self->probes.size = size;
        rows_add_error(self->pass->request.out, order.step, directory, "try it", -ENOMEM);
    }
    if (self->probes.size >= BATCH_SIZE)
        batch_send(self);
}

void probes_add(scout *self, const target *found, const duty *due) {
    bool directory = S_ISDIR(found->info.mode), opens = directory || S_ISREG(found->info.mode);
    unsigned kinds = PROBE_BIT(PROBE_CHMOD);
    if (found->name[0] || !text_equal(found->directory, "/"))
        kinds |= PROBE_BIT(PROBE_REMOVE);
    if (opens && due->goal != GOAL_KEEP)
        kinds |= PROBE_BIT(directory ? PROBE_CREATE : PROBE_WRITE);
    if (opens && (due->goal == GOAL_CLOSED || due->goal == GOAL_PASSAGE))
        kinds |= PROBE_BIT(PROBE_READ);
    if (directory && due->goal == GOAL_CLOSED)
        kinds |= PROBE_BIT(PROBE_ENTER);
    order_add(self, (probe_order){(uint8_t)due->step, (uint8_t)kinds, false}, found->directory,
              found->name);
}

void probes_add_controls(pass *self) {
    strings_foreach(root, &self->request.policy->roots) {
        order_add(
            self->scouts,
            (probe_order){STEP_APPLY_ACL, PROBE_BIT(PROBE_READ) | PROBE_BIT(PROBE_ENTER), true},
            root, "");
    }
    auto_free char *home = realpath(self->agent.home, NULL);
    order_add(self->scouts, (probe_order){STEP_PROVISION, PROBE_BIT(PROBE_CREATE), true},
              home ? home : self->agent.home, "");
}

void probes_finish(scout *self) {
    batch_send(self);
    buffer_clear(&self->probes);
    worker_stop(pointer_take(&self->prober));
}

void probes_try(const pass_request *request, const probe_wish *wishes, size_t count) {
    pass lone = {.request = *request};
    lone.scouts->pass = &lone;
    int r = account_by_name(request->policy->agent, &lone.agent);
    if (r < 0)
        rows_add_error(request->out, STEP_PROVISION, request->policy->agent, "look it up", r);
    for (const probe_wish *each = wishes; r == 0 && each < wishes + count; each++)
        order_add(lone.scouts,
                  (probe_order){(uint8_t)each->step, (uint8_t)each->kinds, each->control},
                  each->path, "");
    probes_finish(lone.scouts);
    rows_tally(request->out, ROW_OK, lone.scouts->ok);
    account_clear(&lone.agent);
}

// `directory` may be the errno of the way there.
static probe_outcome order_try(probe_order order, int directory, const char *name) {
    probe_outcome outcome = {0};
    for (probe_kind kind = 0; kind < PROBE_COUNT; kind++) {
        if (!(order.kinds & PROBE_BIT(kind)))
            continue;
        int r = directory == -EACCES ? 0
                : directory < 0      ? directory
                                     : probe_try(kind, directory, name);
        if (r > 0)
            outcome.allowed |= PROBE_BIT(kind);
        else if (r < 0)
            outcome.error = r;
    }
    return outcome;
}

int probes_serve(const work *request, buffer *reply) {
    auto_free char *held = NULL;
    auto_close int directory = -1;
    const char *at = request->bytes, *end = at + request->size;
    while (at + sizeof(probe_order) < end) {
        probe_order order;
        const char *path = record_read(&at, &order), *name = path_name(path);
        auto_free char *parent = path_parent(path);
        if (!parent)
            return -ENOMEM;
        if (!held || !text_equal(held, parent)) {
            fd_release(&directory);
            directory = walk_pin(parent);
            free(held);
            held = pointer_take(&parent);
        }
        probe_outcome outcome = order_try(order, directory, name[0] ? name : ".");
        if (buffer_append(reply, &outcome, sizeof outcome) < 0)
            return -ENOMEM;
    }
    return 0;
}
