#pragma once
// Makes one allocation or one system call of this thread, or of what it starts, fail.

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FAULT_ALLOCATION,
    FAULT_CALL
} fault_kind;

// The `nth` from now fails; 0 is none. Once in a process, as a system-call filter stays.
void faults_arm(fault_kind kind, long nth);
// How many were seen.
long faults_disarm(void);
// The number of the system call that was failed, or -1.
int faults_failed_call(void);
long allocations_outstanding(void);
