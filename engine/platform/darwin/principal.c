// Each answer is a round trip to the directory service, and a walk asks about the same few at every
// file. So a thread remembers them, but briefly: an account that is made again has a new UUID.

#include "engine/platform/darwin/principal.h"

#include <stdbool.h>
#include <string.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/platform/darwin/system.h"

typedef struct {
    principal who;
    uint8_t uuid[16];
} pairing;

static _Thread_local struct {
    int64_t since;
    size_t count;
    pairing known[16];
} memory;

// By `uuid`, or if that is NULL by `who`.
static const pairing *pairing_recall(const uint8_t *uuid, const principal *who) {
    int64_t now = clock_now(CLOCK_MONOTONIC);
    if (now - memory.since > SECOND || memory.count == COUNT_OF(memory.known)) {
        memory.since = now;
        memory.count = 0;
    }
    for (const pairing *each = memory.known; each < memory.known + memory.count; each++) {
        if (uuid ? memcmp(each->uuid, uuid, sizeof each->uuid) == 0
                 : memcmp(&each->who, who, sizeof *who) == 0)
            return each;
    }
    return NULL;
}

static int uuid_ask(const principal *who, uint8_t uuid[16]) {
    return -(who->kind == PRINCIPAL_USER ? mbr_uid_to_uuid(who->id, uuid)
                                         : mbr_gid_to_uuid(who->id, uuid));
}

// An id stands for a UUID only if it leads back to it, so that an entry is written as it was read.
static int principal_ask(const uint8_t uuid[16], principal *out) {
    id_t id;
    int type, r = -mbr_uuid_to_id(uuid, &id, &type);
    if (r == 0) {
        uint8_t back[16];
        *out = (principal){.kind = type == MEMBERSHIP_UID ? PRINCIPAL_USER : PRINCIPAL_GROUP,
                           .id = id};
        if ((r = uuid_ask(out, back)) == 0 && memcmp(back, uuid, sizeof back) == 0)
            return 0;
    }
    *out = (principal){.kind = PRINCIPAL_UNKNOWN};
    memcpy(out->uuid, uuid, sizeof out->uuid);
    return r == -ENOENT ? 0 : r;
}

int principal_from_uuid(const uint8_t uuid[16], principal *out) {
    const pairing *known = pairing_recall(uuid, NULL);
    if (known) {
        *out = known->who;
        return 0;
    }
    int r = principal_ask(uuid, out);
    if (r == 0) {
        memory.known[memory.count].who = *out;
        memcpy(memory.known[memory.count++].uuid, uuid, sizeof out->uuid);
    }
    return r;
}

int principal_to_uuid(const principal *who, uint8_t uuid[16]) {
    const pairing *known = pairing_recall(NULL, who);
    if (known || who->kind == PRINCIPAL_UNKNOWN) {
        memcpy(uuid, known ? known->uuid : who->uuid, sizeof who->uuid);
        return 0;
    }
    int r = uuid_ask(who, uuid);
    if (r == 0) {
        memory.known[memory.count].who = *who;
        memcpy(memory.known[memory.count++].uuid, uuid, sizeof who->uuid);
    }
    return r;
}
