#include "server/signer.h"

#include <pthread.h>
#include <sys/utsname.h>

#include "attest/statement.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/platform/boot.h"
#include "server/keyring.h"
#include "server/sequence.h"

struct signer {
    char boot_id[BOOT_ID_SIZE];
    pthread_mutex_t sequence_lock; // over the keys too
    keyring keys;
    sequence sequence;
    pthread_mutex_t latest_lock; // apart, so that /status never waits for the disk
    json_t *latest;
    attest_public_key public_key;
    atomic_size_t count;
};

static int parts_open(signer *self, const locations *where, failure *why) {
    if (!(self->latest = json_object()))
        return failure_set(why, -ENOMEM, "out of memory");
    int r = boot_id_read(self->boot_id);
    if (r < 0)
        return failure_set(why, r, "cannot read the boot id: %s", strerror(-r));
    if ((r = keyring_open(&self->keys, where, why)) < 0)
        return r;
    self->public_key = *attest_key_public(self->keys.key);
    return sequence_open(where->state, &self->sequence, why);
}

int signer_open(const locations *where, signer **out, failure *why) {
    signer *self = calloc(1, sizeof *self);
    if (!self)
        return failure_set(why, -ENOMEM, "out of memory");
    pthread_mutex_init(&self->sequence_lock, NULL);
    pthread_mutex_init(&self->latest_lock, NULL);
    int r = parts_open(self, where, why);
    if (r < 0)
        signer_close(self);
    else
        *out = self;
    return r;
}

void signer_close(signer *self) {
    if (!self)
        return;
    keyring_close(&self->keys);
    sequence_close(&self->sequence);
    json_decref(self->latest);
    free(self);
}

attest_public_key signer_public_key(signer *self) {
    pthread_mutex_lock(&self->latest_lock);
    attest_public_key key = self->public_key;
    pthread_mutex_unlock(&self->latest_lock);
    return key;
}

int signer_rotate(signer *self, attest_public_key *now, failure *why) {
    pthread_mutex_lock(&self->sequence_lock);
    int r = keyring_rotate(&self->keys, why);
    pthread_mutex_lock(&self->latest_lock);
    *now = self->public_key = *attest_key_public(self->keys.key);
    pthread_mutex_unlock(&self->latest_lock);
    pthread_mutex_unlock(&self->sequence_lock);
    return r;
}

int signer_rotations(signer *self, json_t **out, failure *why) {
    return keyring_rotations(&self->keys, out, why);
}

int host_describe(json_t *object, const policy *rules) {
    struct utsname system;
    if (uname(&system) < 0)
        return last_error();
    json_t *fields = json_pack("{ss so so so so ss}", "version", ISOLATION_VERSION, "host",
                               text_json(system.nodename), "owner", text_json(rules->owner.name),
                               "agent", text_json(rules->agent), "roots",
                               strings_json(&rules->roots), "policy", rules->digest);
    return json_object_update_new(object, fields) < 0 ? -ENOMEM : 0;
}

static bool roots_are_as_declared(const policy *rules) {
    strings_foreach(root, &rules->declared_roots) {
        if (!strings_contain(&rules->roots, root))
            return false;
    }
    return true;
}

static json_t *predicate_new(const signer *self, const report *made, int64_t number) {
    char now[ATTEST_TIME_SIZE];
    json_auto_t *predicate =
        attest_time_format(time(NULL), now)
            ? json_pack("{ss ss ss* ss sI ss}", "kind", made->kind, "axis", "AgentBoundary",
                        "nonce", made->nonce, "boot_id", self->boot_id, "sequence",
                        (json_int_t)number, "issued_at", now)
            : NULL;
    bool whole = host_describe(predicate, made->policy) == 0 &&
                 (roots_are_as_declared(made->policy) ||
                  json_object_set_new(predicate, "declared_roots",
                                      strings_json(&made->policy->declared_roots)) == 0) &&
                 (!made->fields || json_object_update(predicate, made->fields) == 0) &&
                 json_object_update_new(predicate, rows_json(made->rows)) == 0;
    return whole ? json_incref(predicate) : NULL;
}

static int latest_keep(signer *self, const char *kind, const json_t *predicate) {
    json_t *summary = json_pack("{sO sO sO sO}", "result", json_object_get(predicate, "result"),
                                "issued_at", json_object_get(predicate, "issued_at"), "sequence",
                                json_object_get(predicate, "sequence"), "counts",
                                json_object_get(predicate, "counts"));
    json_t *own = json_deep_copy(summary);
    json_decref(summary);
    pthread_mutex_lock(&self->latest_lock);
    int r = json_object_set_new(self->latest, kind, own);
    self->count++;
    pthread_mutex_unlock(&self->latest_lock);
    return r;
}

static int report_seal(signer *self, const report *made, char **envelope, failure *why) {
    int64_t number;
    int r = sequence_next(&self->sequence, &number, why);
    if (r < 0)
        return r;
    auto_free char *sealed = NULL;
    json_auto_t *predicate = predicate_new(self, made, number);
    json_auto_t *subjects = json_pack(
        "[o]", attest_subject_new(text_json(made->policy->path), made->policy->file_digest));
    if (!predicate || !subjects ||
        (made->subjects && json_array_extend(subjects, made->subjects) < 0) ||
        !(sealed = attest_statement_sign(self->keys.key, subjects, predicate)) ||
        latest_keep(self, made->kind, predicate) < 0)
        return failure_set(why, -ENOMEM, "out of memory");
    *envelope = pointer_take(&sealed);
    return 0;
}

int signer_sign(signer *self, const report *made, char **envelope, failure *why) {
    pthread_mutex_lock(&self->sequence_lock);
    int r = report_seal(self, made, envelope, why);
    pthread_mutex_unlock(&self->sequence_lock);
    return r;
}

json_t *signer_latest(signer *self) {
    pthread_mutex_lock(&self->latest_lock);
    json_t *copy = json_deep_copy(self->latest);
    pthread_mutex_unlock(&self->latest_lock);
    return copy;
}

size_t signer_count(signer *self) {
    return self->count;
}
