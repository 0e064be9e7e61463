#pragma once

#include <stdint.h>
#include <sys/types.h>

// Calls `visit` for each process that proc_listpids() lists, until it gives other than 0.
// Gives that, or a negative errno.
typedef int process_visitor(void *context, pid_t pid);
int processes_visit(uint32_t type, uint32_t which, process_visitor *visit, void *context);
