#pragma once
// What starting and confining a process needs from the system. 0 or a negative errno.

#include <stdint.h>

#include "engine/base/account.h"
#include "engine/platform/traits.h"

// A close-on-exec pipe.
int process_pipe(int *read_end, int *write_end);
// A close-on-exec pair of Unix stream sockets.
int process_socket_pair(int *ours, int *theirs);
// A descriptor of an empty file that has no name, or a negative errno.
int process_scratch_file(void);
// Marks every descriptor above 2 close-on-exec. Safe after fork, and leaves errno set.
int process_seal_descriptors(void);
// Becomes that user for good. Safe after fork, and leaves errno set.
int process_become(const account *user);
// No core dump, and no tracing by its own user. Safe after fork, and leaves errno set.
int process_conceal(void);
// From now on no setuid program gives privilege. Safe after fork, and leaves errno set.
// -ENOTSUP unless PROCESS_CAN_FORGO_PRIVILEGE.
int process_forgo_privilege(void);
// The same, on a system that can.
static inline int process_curb_privilege(void) {
    return PROCESS_CAN_FORGO_PRIVILEGE ? process_forgo_privilege() : 0;
}
// A number that changes as the processes of a session work, or -1 if one is at work right now or
// that cannot be told.
int64_t process_session_work(pid_t session);
// The absolute path of the running program's file, or NULL with errno set.
char *process_program_path(void);
// A path that starts the running program again, even after an upgrade has replaced its file.
const char *process_self(void);
