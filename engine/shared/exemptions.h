#pragma once
// The paths that the walk leaves to the shared stores. Any thread may call these.

#include "engine/shared/shared.h"

typedef struct {
    strings git_dirs, stores, workspaces;
} exempt_set;

typedef struct {
    pthread_rwlock_t lock;
    atomic_bool any;
    exempt_set shared;
    exempt_set foreseen; // what the running plan or apply is about to adopt
} exemptions;

// `workspace` may be NULL, or the other two.
int exempt_set_add(exempt_set *self, const char *git_dir, const char *store, const char *workspace);
void exempt_set_clear(exempt_set *self);
#define auto_exempt __attribute__((cleanup(exempt_set_clear)))

// Exchanges `shared` or `foreseen` with `other`.
void exemptions_swap(exemptions *self, exempt_set *which, exempt_set *other);
int exemptions_foresee(exemptions *self, const char *git_dir, const char *store,
                       const char *workspace);
int exemptions_foreseen_stores(exemptions *self, strings *out);
exemption exemptions_find(exemptions *self, const char *path, bool with_foreseen);
