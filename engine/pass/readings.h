#pragma once
// The paths that a file of git's or jj's names. A worker reads it, once for each change.

#include "engine/pass/pointers.h"

// Queues each path named by `file`, which is entry `name` of `directory`, or `directory` itself
// if the name is empty.
void readings_follow(pass *self, const lead *file, int directory, const char *name,
                     const inode *info);
// The records of a pinned file, freshly read; none unless it is a regular one.
int readings_ask(pass_memory *memory, pointer_kind kind, int pinned, buffer *records);
// Forgets the readings that no pass has used since the last call.
void readings_age(pass_memory *memory);

// The worker's side. It is asked with a pointer_kind and the file, and answers with NUL-terminated
// records, each a reading_tag and a path as the file has it.
typedef enum {
    READ_STORE = 's',
    READ_OBJECTS = 'o',
    READ_INCLUDE = 'i',
    READ_HOOKS = 'h',
    READ_WORK_TREE = 'w',
    READ_TREE_ID = 't',
} reading_tag;

int readings_serve(const work *request, buffer *reply);
