#pragma once
// A lane of the agent's work, what a kind of lane implements, and what the kinds share.
//
// Calls give 0 or a negative errno and fill in `why`. LANE_REFUSED is for what the user can put
// right, and is shown to them as it is.

#include <errno.h>

#include "engine/base/command.h"
#include "engine/engine.h"

#define LANE_REFUSED (-EBUSY)
#define LANE_DEFAULT_NAME "agent"

enum {
    LANE_NAME_MAX = 64,
    LANES_MAX = 1000,
};

// A commit's id in hex, SHA-1 or SHA-256. Empty for none.
typedef struct {
    char hex[65];
} object_id;

// Takes the id that `text` starts with; false if there is none.
bool object_id_parse(const char *text, object_id *out);

typedef struct lane_kind lane_kind;

// Paths are canonical.
typedef struct {
    const lane_kind *kind;
    char *name;
    char *repository;   // the top of the owner's working tree
    char *git_dir;      // the owner's common git-dir, also that of a non-colocated jj store
    char *path;         // the agent's working tree
    char *follows;      // the owner's branch or revset that `sync` follows, or NULL
    char *git, *jj;     // the owner's programs when it was opened, or NULL
    object_id base;     // the owner's commit that it was opened on or last synced to; may be empty
    object_id accepted; // by the latest `accept`
    bool uses_jj;
    bool adopted;  // another hand made `path`, so closing does not delete it
    bool ready;    // false while it is being opened or closed, and after a crash in either
    json_t *facts; // an object for the kind's own use, or NULL
} lane;

bool lane_name_valid(const char *name);
void lane_clear(lane *self);
#define auto_lane __attribute__((cleanup(lane_clear)))

// The record of lanes, in the state directory. Each change is atomic and durable, and any thread
// may call these.

typedef struct {
    lane *items;
    size_t count, capacity;
} lane_list;

int lane_record_list(const char *state, lane_list *out, failure *why);
// Adds it, or replaces the one with the same `path`.
int lane_record_put(const char *state, const lane *self, failure *why);
int lane_record_remove(const char *state, const lane *self, failure *why);
void lane_list_clear(lane_list *self);
#define auto_lanes __attribute__((cleanup(lane_list_clear)))

// One piece of work on lanes.
typedef struct {
    engine *host; // NULL within a step
    pass_memory *memory;
    const policy *rules;
    account agent;
    const char *git, *jj; // the caller's programs, tried before the lane's and the service's
    json_t *notes;        // sentences for the user
    failure *why;
} lane_job;

// Refuses if the agent's account does not exist. `rules` and `why` must outlive the job.
int lane_job_begin(lane_job *self, pass_memory *memory, const policy *rules, failure *why);
void lane_job_end(lane_job *self);
#define auto_job __attribute__((cleanup(lane_job_end)))
int lane_note(lane_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Running git and jj.

typedef enum {
    AS_OWNER, // in `repository`; git is given `git_dir`
    AS_AGENT, // in `path`
} lane_actor;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    lane_actor as;
    const char *const *words; // WORDS("git", ...), WORDS("jj", ...) or a program of the system's
    const char *directory;    // in place of the actor's own; git then finds its git-dir from there
    const char *const *env;   // further "NAME=value" entries
    const char *input;
    bool brief;      // it only looks, so it gets one minute and not thirty
    bool own_config; // git reads the actor's global configuration too
    bool may_fail;   // gives the exit status, where otherwise any but 0 is a failure
} lane_call;

// git runs no hook or fsmonitor, fetches nothing and ignores replace refs; jj has no pager or
// colour. The agent's commits get the agent's identity. `output` may be NULL, and must start empty.
// Before the owner's first call in a job, lane_repository_check() must have passed; it has when a
// kind's operation is called.
int lane_run(lane_job *job, const lane *self, const lane_call *call, buffer *output);
// The same, for a call that prints an id first.
int lane_run_id(lane_job *job, const lane *self, const lane_call *call, object_id *out);
// Looks afresh at the repository's .git and .jj and at `git_dir`, and refuses an intrusion.
int lane_repository_check(lane_job *job, const lane *self);
// The address under which the agent commits; its name is the account's. NULL without memory.
char *lane_agent_email(const lane_job *job);

// A kind of lane.

typedef struct {
    object_id tip;   // what `diff` shows and `accept` takes
    bool unsaved;    // there are changes that `tip` lacks, which `park` would save
    bool conflicted; // the agent has conflicts to resolve
    // Only if asked to be thorough:
    strings
        heads; // ids of further commits that closing would lose, unless the owner's refs reach them
    bool stranded; // there is other work that closing would lose
} lane_state;

void lane_state_clear(lane_state *self);
#define auto_state __attribute__((cleanup(lane_state_clear)))

// All but `state` run with no job beside them. What they change in the lane is recorded afterwards.
struct lane_kind {
    const char *name; // in the record and in answers
    // The lane is recorded, not yet ready, and `path` is an empty directory of the agent's that the
    // owner can read. After a failure `close` is called.
    int (*open)(lane_job *job, lane *self);
    int (*state)(lane_job *job, const lane *self, bool thorough, lane_state *out);
    // Moves the work onto the owner's commit, and if it did so sets `base`. `onto` may be empty.
    int (*sync)(lane_job *job, lane *self, const object_id *onto);
    // Called only if there is something unsaved.
    int (*park)(lane_job *job, lane *self, const char *message);
    // After `state` and before the owner's git reads the work: in diff, accept and close. Or NULL.
    int (*settle)(lane_job *job, lane *self);
    // Undoes `open`, or any part of it, also if the repository is gone or was refused; `trusted` is
    // then false, and nothing may run as the owner. The lane is recorded as not ready. Afterwards
    // `path` is deleted as the agent, unless adopted, and the record is removed.
    int (*close)(lane_job *job, lane *self, bool trusted);
    bool has_own_objects; // otherwise its commits are in the owner's store already
};

extern const lane_kind borrowed_lane_kind;
extern const lane_kind shared_lane_kind;

// For the rest of the service. These take their own turn, so not from within engine_alone().

// The path of lane `name` of the repository that holds `directory`, opened if need be. For an open
// lane it runs no program and waits for no job. `git` and `jj` are the caller's, or NULL.
int lane_path_ensure(engine *host, const char *directory, const char *name, const char *git,
                     const char *jj, char **path, failure *why);
// [{"name", "repository", "path", "kind", "state", "unaccepted", "commit", "detail"}]. `state` is
// "clean", "unsaved", "unaccepted", "accepted" or "broken"; `unaccepted` is true if closing could
// lose work, so also for a lane that cannot be read. GET /workspaces gives {"workspaces": this}.
int lanes_describe(engine *host, json_t **out, failure *why);
// The directory that holds the lanes that we make: the state directory's path plus "-lanes".
char *lanes_directory(const char *state);
