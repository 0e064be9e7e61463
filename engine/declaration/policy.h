#pragma once
// The declaration once it is merged and checked. It never changes, so threads share it freely.

#include <jansson.h>
#include <stdatomic.h>

#include "engine/base/account.h"
#include "engine/base/failure.h"
#include "engine/base/glob.h"
#include "engine/base/list.h"

enum {
    DIGEST_HEX_SIZE = 65
};

typedef struct {
    atomic_uint references;
    char *path;                        // of the host's declaration, absolute
    char file_digest[DIGEST_HEX_SIZE]; // sha256 of its bytes
    char digest[DIGEST_HEX_SIZE];      // sha256 of `merged`
    json_t *merged;                    // the schema's defaults, the catalog and the host

    account owner;       // its home is canonical
    char *agent, *group; // names, since neither need exist yet
    strings members, readers;
    uid_t *reader_uids; // in the order of `readers`
    mode_t umask;

    // Paths are absolute, with "~/" expanded and no trailing slash.
    strings declared_roots; // as written, so possibly through symlinks
    strings roots;          // canonical as far as they exist, sorted, none inside another
    strings share;          // likewise, and none inside a root
    strings vault;
    char *integration_key; // or NULL
    strings home_secrets;  // files and directories, wherever they lead
    strings home_control;

    globs exclude;
    globs secret_names, secret_exceptions; // an exception, such as .env.example, undoes a name
    globs secret_allow;                    // the host's word that a file may be read regardless
    globs control_names;                   // a directory's match covers all below it

    char *scan; // the merged "scan" section as JSON text, which is how workers get it
} policy;

// Reads the declaration at `path`. It refuses all that is wrong in the file or in the accounts
// that it names; a root may still be missing, as on a disk that is not mounted.
int policy_load(const char *path, policy **out, failure *why);
// Refuses a root that is missing, is no directory or lies on a file system without ACLs.
int policy_check_roots(const policy *self, failure *why);

// Whether a canonical path is in a vault, or is the integration key.
bool policy_vaults(const policy *self, const char *path);

policy *policy_retain(policy *self);
void policy_release(policy **self);
#define auto_policy __attribute__((cleanup(policy_release)))
