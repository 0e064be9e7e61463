#pragma once

#include "engine/pass/pass.h"

// The `guard-install` step: the service under the system's own manager.
void guard_install_take(const pass_request *request);

// What `uninstall` does to the host once the service has stopped: it reverts, and with `purge` also
// closes the lanes and deletes the account, the key and the state. It stops at the first failing
// row. The caller holds the state's lock.
int install_remove(const locations *where, bool purge, rows *out, failure *why);

// Shuts every shared store to the agent, with no declaration or key, and logs what fails. The
// caller holds the state's lock.
void install_shut_stores(const locations *where);
