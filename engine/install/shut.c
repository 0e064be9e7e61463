// ACLs outlive a power cut, and the mounts that make a shared store safe do not. A service that
// starts sees to that; this is for one that cannot.

#include <string.h>

#include "engine/base/log.h"
#include "engine/install/install.h"
#include "engine/shared/store.h"

static void store_close(shared_stores *all, store *subject) {
    int r = store_attach(all, subject);
    if (r < 0 || (r = surface_shut(&subject->held)) < 0)
        log_line("isolationd: cannot shut the shared store %s: %s", subject->path, strerror(-r));
}

void install_shut_stores(const locations *where) {
    pass_memory memory = {.where = where};
    shared_stores all = {.memory = &memory};
    failure why;
    if (stores_load(&all, &why) < 0 ||
        (all.stores && journal_open(where->state, &memory.journal, &why) < 0))
        log_line("isolationd: cannot shut the shared stores: %s", why.text);
    for (; all.stores; store_remove(&all, all.stores)) {
        if (memory.journal)
            store_close(&all, all.stores);
    }
    journal_close(memory.journal);
}
