#pragma once
// Opening an address that holds a secret. Every user can read a process's arguments, so the
// browser is given a private file that leads there.

#include <sys/types.h>

#include "engine/base/failure.h"

typedef struct {
    char *directory, *file;
    pid_t opener; // 0 once it has ended
} browser;

int browser_open(browser *self, const char *address, failure *why);
// For when a child has ended. Fails if the opener did.
int browser_reap(browser *self, failure *why);
// Removes the file. The browser stays.
void browser_clear(browser *self);
#define auto_browser __attribute__((cleanup(browser_clear)))
