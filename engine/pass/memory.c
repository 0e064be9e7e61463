// What one pass leaves to the next: verdicts on unchanged inodes, and claims.

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/text.h"
#include "engine/pass/readings.h"
#include "engine/pass/target.h"

int pass_memory_open(const locations *where, pass_memory **out, failure *why) {
    pass_memory *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    pthread_mutex_init(&self->workers.lock, NULL);
    pthread_mutex_init(&self->readings_lock, NULL);
    pthread_mutex_init(&self->whole_lock, NULL);
    for (size_t i = 0; i < COUNT_OF(self->inode_locks); i++)
        pthread_mutex_init(&self->inode_locks[i], NULL);
    self->where = where;
    self->verdicts = marks_new();
    self->claims = marks_new();
    self->clean_blobs = marks_new();
    int r = self->verdicts && self->claims && self->clean_blobs
                ? journal_open(where->state, &self->journal, why)
                : failure_set(why, -ENOMEM, "out of memory");
    if (r < 0)
        pass_memory_close(self);
    else
        *out = self;
    return r;
}

void pass_memory_close(pass_memory *self) {
    if (!self)
        return;
    worker_pool_trim(&self->workers, 0);
    readings_age(self);
    readings_age(self);
    journal_close(self->journal);
    marks_free(self->verdicts);
    marks_free(self->claims);
    marks_free(self->clean_blobs);
    free(self);
}

mark_key verdict_key(const pass *self, const inode *info, unsigned circumstances) {
    const uint64_t stamp[] = {self->salt, info->device, info->number, (uint64_t)info->changed,
                              (uint64_t)circumstances << 32 | info->mode};
    return marks_key(self->request.memory->verdicts, stamp, sizeof stamp);
}

unsigned verdict_recall(const pass *self, mark_key key) {
    return self->request.forget ? 0 : marks_renew(self->request.memory->verdicts, key).value;
}

// Two changes within one tick of the clock get the same ctime.
bool verdict_can_last(const pass *self, const inode *info) {
    return inode_predates(info, self->started);
}

void verdict_remember(const pass *self, mark_key key, const inode *info, unsigned verdict) {
    // Without memory it is only looked at again next time.
    if (verdict_can_last(self, info))
        (void)marks_set(self->request.memory->verdicts, key, (mark){verdict, .fresh = true});
}

enum {
    ECHO_CIRCUMSTANCES = 1 << 21
};

void echo_expect(const pass *self, int fd) {
    inode info;
    if (inode_stat(fd, "", &info) == 0)
        (void)marks_set(self->request.memory->verdicts,
                        verdict_key(self, &info, ECHO_CIRCUMSTANCES), (mark){.value = 1});
}

bool echo_heard(const pass *self, const inode *info) {
    return marks_get(self->request.memory->verdicts, verdict_key(self, info, ECHO_CIRCUMSTANCES))
        .value;
}
