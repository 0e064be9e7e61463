#pragma once
// Root's files in a directory that is held by descriptor. No call follows a symlink.
// They give 0 or a negative errno.

#include "engine/pass/pass.h"

// What stood in the place of a file of ours is kept beside it, under this and its name.
#define ASIDE_PREFIX "own."

typedef struct {
    bool exists;
    bool sound; // a link of root's, or a file of root's that its group can read and none write
    inode info;
    buffer content; // a file's, or a link's target. No data if it is too long or not for the agent.
} place_entry;

int place_look(int directory, const char *name, uid_t agent, place_entry *out);
// Whether it is sound, of this type (S_IFREG or S_IFLNK) and has this content.
bool place_entry_is(const place_entry *self, mode_t type, const char *content);
// What is wrong with one that is not as wanted.
const char *place_entry_flaw(const place_entry *self);
void place_entry_clear(place_entry *self);
#define auto_entry __attribute__((cleanup(place_entry_clear)))

// Replaces it atomically.
int place_write(int directory, const char *name, const char *text, uid_t uid, gid_t gid,
                mode_t mode);
int place_set_aside(int directory, const char *name);
// Removes it if it is root's, and brings back what was set aside. 1 if there was any to remove.
int place_give_back(int directory, const char *name);

// What a step needs for reverting, in the state directory. Without one, loading gives NULL.
int ledger_load(const pass_request *request, step_id step, json_t **out);
int ledger_store(const pass_request *request, step_id step, json_t *ledger);
int ledger_remove(const pass_request *request, step_id step);

// The row for a target that had this flaw, or none, and whose repair gave `error`.
void place_report(const pass_request *request, step_id step, const char *path, const char *flaw,
                  int error, const char *purpose);
