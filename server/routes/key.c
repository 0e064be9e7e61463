#include "attest/rotation.h"
#include "engine/base/log.h"
#include "server/routes/handlers.h"

int key_get(request *self, failure *why) {
    json_t *rotations;
    attest_public_key key = signer_public_key(self->service->signer);
    int r = signer_rotations(self->service->signer, &rotations, why);
    if (r < 0)
        return r;
    char id[ATTEST_KEY_ID_SIZE], pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_id(&key, id);
    attest_public_key_pem(&key, pem);
    return request_answer_json(self, json_pack("{ss ss ss si so}", "keyid", id, "algorithm",
                                               "ed25519", "pem", pem, "version",
                                               ATTEST_CHAIN_VERSION, "rotations", rotations));
}

int key_rotate_post(request *self, failure *why) {
    attest_public_key key;
    int r = signer_rotate(self->service->signer, &key, why);
    if (r < 0)
        return r;
    char id[ATTEST_KEY_ID_SIZE];
    attest_public_key_id(&key, id);
    log_line("isolationd: uid %u rotated the host key to %s", self->caller, id);
    json_decref(event_log_add(engine_log(self->service->engine), "key-rotation", NULL,
                              json_pack("{ss}", "detail", id)));
    return key_get(self, why);
}
