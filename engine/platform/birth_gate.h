#pragma once
// Making a file readable inside its creator's own open(). Calls give 0 or a negative errno.

#include <stdbool.h>

// A descriptor that polls readable while an open() waits. Closing it lets all of them through.
int birth_gate_open(void);
// Starts or ends the holding of opens in a directory.
int birth_gate_mark(int gate, int directory, bool held);
// Lets the waiting opens through, each private file with its group class able to read.
int birth_gate_serve(int gate);
