#pragma once
// Functions of libSystem whose headers are private, or absent from the toolchain that checks this
// code on Linux. `./dev macos` links against libSystem's list of symbols, so each one exists.

#include <stdint.h>
#include <sys/types.h>

// membership(3). Each gives 0 or an errno.
enum {
    MEMBERSHIP_UID = 0,
    MEMBERSHIP_GID = 1
};
int mbr_uid_to_uuid(uid_t uid, unsigned char uuid[16]);
int mbr_gid_to_uuid(gid_t gid, unsigned char uuid[16]);
int mbr_uuid_to_id(const unsigned char uuid[16], id_t *id, int *type);
int mbr_check_membership(const unsigned char user[16], const unsigned char group[16], int *member);

// The system call behind initgroups(3). Groups past the first 16 are resolved for `member`.
int kernel_initgroups(unsigned count, const gid_t *groups, int member) __asm__("___initgroups");

enum {
    TRACE_DENY_ATTACH = 31
};
int ptrace(int request, pid_t pid, caddr_t address, int data);

// Confines this process, and all that it starts, for good. `parameters` is name, value, ..., NULL.
int sandbox_init_with_parameters(const char *profile, uint64_t flags,
                                 const char *const parameters[], char **error);
void sandbox_free_error(char *error);
