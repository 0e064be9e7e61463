#include "engine/platform/darwin/processes.h"

#include <libproc.h>

#include "engine/base/cleanup.h"

int processes_visit(uint32_t type, uint32_t which, process_visitor *visit, void *context) {
    // The kernel's estimate leaves room for some that start meanwhile.
    int size = proc_listpids(type, which, NULL, 0);
    auto_free pid_t *pids = size > 0 ? malloc((size_t)size) : NULL;
    if (!pids)
        return last_error();
    errno = 0;
    if ((size = proc_listpids(type, which, pids, size)) <= 0)
        return -errno;
    int r = 0;
    for (size_t i = 0; r == 0 && i < (size_t)size / sizeof *pids; i++)
        r = pids[i] > 0 ? visit(context, pids[i]) : 0;
    return r;
}
