// Each input is tried as a stream of messages, and as the order that a keeper is given.

#include "engine/run/run.h"

#include "engine/base/channel.h"
#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/platform/process.h"
#include "engine/run/protocol.h"
#include "tests/fuzz/fuzz.h"

static void messages_try(const buffer *bytes) {
    auto_close int ours = -1, theirs = -1;
    HOLDS(process_socket_pair(&ours, &theirs) == 0 &&
          fd_write_all(theirs, bytes->data, bytes->size) == 0);
    fd_release(&theirs);
    for (int r = 0; r == 0;) {
        auto_message message said = {0};
        r = channel_receive(ours, RUN_MESSAGE_MAX, &said);
        HOLDS(r == 0 ? said.body.size <= RUN_MESSAGE_MAX : r == -EPIPE || r == -EMSGSIZE);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    auto_buffer buffer bytes = {0}, again = {0};
    HOLDS(buffer_append(&bytes, data, size) == 0);
    messages_try(&bytes);
    auto_order run_order order = {0};
    if (run_order_decode(&bytes, &order) == 0)
        HOLDS(order.command.count > 0 && run_order_encode(&order, &again) == 0 &&
              again.size == size);
    return 0;
}
