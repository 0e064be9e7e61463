#pragma once
// Real attempts with this process's own credentials. None does harm where it succeeds.

typedef enum {
    PROBE_READ,   // open a file, or list a directory
    PROBE_ENTER,  // look up a name in a directory
    PROBE_WRITE,  // open a file for writing
    PROBE_CREATE, // make a file in a directory
    PROBE_REMOVE, // delete or rename it
    PROBE_CHMOD,
    PROBE_COUNT,
} probe_kind;

// Tries it on entry `name`. 1: allowed; 0: refused; else the negative errno that proves neither.
int probe_try(probe_kind kind, int directory, const char *name);
