#include "server/routes/handlers.h"

int key_rotate_post(request *self, failure *why) {
    (void)why;
    return request_refuse(self, 501, "this is not built yet");
}

int key_get(request *self, failure *why) {
    (void)why;
    attest_public_key key = signer_public_key(self->service->signer);
    char id[ATTEST_KEY_ID_SIZE], pem[ATTEST_PUBLIC_PEM_SIZE];
    attest_public_key_id(&key, id);
    attest_public_key_pem(&key, pem);
    return request_answer_json(
        self, json_pack("{ss ss ss}", "keyid", id, "algorithm", "ed25519", "pem", pem));
}
