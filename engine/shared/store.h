#pragma once
// Inside the shared stores: one store, and a visit that observes or tends it.
//
// Calls give 0 or a negative errno. Those that take a visit need its `all->lock` held.

#include "engine/shared/exemptions.h"
#include "engine/shared/gate.h"
#include "engine/workspace/lane.h"

#define APPLY "isolation apply"

typedef struct store {
    struct store *next;
    char *path;  // .jj/repo
    lane origin; // its repository, git-dir and git, for lane_run()
    // "found" has a letter for each place as it was: '-' absent, 'd' a directory, 't' a sticky one.
    // "settings" has git's former values, and "workspaces" every name that the agent has had.
    json_t *record;
    int64_t since; // what was born before is the journal's to restore
    surface held;
    bool present;        // `held` is what lies at the paths
    bool withdrawing;    // so no event opens it again
    int64_t config_seen; // the ctime at which git's settings were last found right
} store;

typedef struct watcher watcher;

struct shared_stores {
    engine *host;
    pass_memory *memory;
    pthread_mutex_t lock;
    store *stores;
    gate gate;
    exemptions exempt;
    _Atomic(watcher *) watcher; // from the first store on
};

typedef enum {
    PART_PLACES = 1 << 0,
    PART_FILES = 1 << 1,
    PART_CONFIG = 1 << 2,
    PART_REFS = 1 << 3,
    PART_OPERATIONS = 1 << 4,
    PARTS_ALL = (1 << 5) - 1,
} store_part;

typedef struct {
    shared_stores *all;
    lane_job *job;
    rows *out;
    bool fix;
    bool forget;   // use no remembered verdict
    bool prompt;   // on an event, so no walk goes with it and it waits for nothing
    unsigned left; // parts that a prompt visit has put off
} visit;

// record.c
int stores_load(shared_stores *all, failure *why);
int stores_save(const shared_stores *all, failure *why);
store *store_find(const shared_stores *all, const char *path);
// Records it, and changes nothing in it yet.
int store_add(visit *self, const lane *origin, const char *path, store **out);
int store_workspace_add(visit *self, store *subject, const char *name);
void store_remove(shared_stores *all, store *subject);
// Sets `held` and `present`. One that has gone from its path is shut.
int store_attach(shared_stores *all, store *subject);

// tend.c
void visit_report(const visit *self, step_id step, const char *directory, const char *name,
                  row_status status, const char *detail, const char *fix);
int visit_fail(const visit *self, const char *directory, const char *name, const char *action,
               int error);
// Adds the row of something that was right, or was not and has been fixed if the visit fixes.
void visit_judge(const visit *self, step_id step, const char *directory, const char *name,
                 const char *fault, const char *sound);
// Adds an error row for a call that has failed and filled in the job's `why`.
void visit_explain(const visit *self, const char *target, int error);
// Turns the first failing row into a refusal.
int visit_verdict(const visit *self);
// Has the walk look at what is there afresh, and fix it.
int visit_refresh(const visit *self, const char *directory, const char *name);
void store_tend(visit *self, store *subject, unsigned parts);

static inline const char *store_top(const store *self, const place *where) {
    return place_is_jj(where) ? self->path : self->origin.git_dir;
}

// places.c
// Writes `after`, and first journals it if the inode is older than the sharing.
int store_permissions_write(const visit *self, const store *subject, int fd, const inode *info,
                            const permissions *before, const permissions *after);
// The directories, their mounts and their entries. Unless `open` they are left shut.
int places_settle(const visit *self, const store *subject, bool open, bool quiet);

// sweep.c
typedef struct {
    const visit *visit;
    const store *store;
    place where;
    size_t index;
    const char *path; // of the directory
    int fd;
    void *context;
} sweep;

typedef int sweep_handler(const sweep *self, const char *name, const inode *info);
// Calls it for each entry of the places from `first` up to `end`. A failure is also a row.
int places_sweep(const visit *self, const store *subject, size_t first, size_t end,
                 sweep_handler *handle, void *context);
// Whether git or jj could have made a file of that name there.
bool sweep_expects(const sweep *self, const char *name);
// Makes the files readable to both users, and reports what has no business there.
int files_settle(const visit *self, const store *subject);
// Refuses a link or special file, which only the mounts make harmless.
int links_refuse(const visit *self, const store *subject);
void store_probe(const pass_request *request, const visit *self, const store *subject);

// settings.c
void refs_settle(visit *self, store *subject);
int settings_restore(const visit *self, store *subject);

// config.c
// Refuses a git config that the agent may not read.
int config_require(const visit *self, const char *git_dir);
void config_settle(const visit *self, const store *subject);
int config_restore(const visit *self, const store *subject);

// operations.c
void operations_judge(const visit *self, const store *subject);

// objects.c
// Replaces the agent's loose objects with verified copies of the owner's, and gives -EBADMSG if one
// is not what its name says. All that `tip`, if any, adds to the owner's history is verified too.
int objects_reclaim(const visit *self, const store *subject, const object_id *tip);

// withdraw.c
// The agent can make nothing more there, and no event opens it again.
int store_shut(shared_stores *all, store *subject);
// Takes the whole write surface away, and forgets the store.
int store_withdraw(const visit *self, store *subject);

// lane_kind.c
// NULL for a lane of another kind.
const char *lane_fact(const lane *self, const char *key);

// membership.c
// Unescaped, so to be freed. NULL if it has none, or without memory.
char *lane_store_path(const lane *self);
bool lane_is_of(const lane *self, const store *subject);
int lane_facts_set(lane *self, const char *store_path, const char *workspace);
// The store of this lane, which is recorded now if it was not shared yet.
int lane_store_ensure(visit *self, const lane *member, store **out);
// Whether a lane names the store. `except` may be NULL.
bool store_is_wanted(const store *subject, const lane_list *lanes, const lane *except);
// Tells the walk and the watcher what is shared now.
int stores_announce(shared_stores *all, failure *why);

// adoption.c
// Notes the workspaces that the walk is about to come upon at or beside this directory.
void adoption_foresee(shared_stores *all, const char *path);
// Records those that were foreseen as lanes, and forgets adopted lanes that have been removed.
void adoption_take(visit *self, const lane_list *lanes, bool foreseen);

// watcher.c
int watcher_start(shared_stores *all);
// Soon tends these parts of every store.
void watcher_poke(shared_stores *all, unsigned parts);
void watcher_stop(shared_stores *all);
void watcher_free(watcher *self);

// shared.c
// Whether the running job is one that adopts.
bool stores_are_adopting(shared_stores *all);
// Tends these parts of every store now. Gives those to try again.
unsigned stores_tend_promptly(shared_stores *all, unsigned parts);
