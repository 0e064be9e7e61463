#include "tests/torture/faults.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_bool armed[2];
static atomic_long seen, doomed, outstanding;
static atomic_int listener = -1, failed_call = -1;

static bool must_fail(fault_kind kind) {
    return armed[kind] && ++seen == doomed;
}

// glibc's own allocator, under the names that it exports for programs that wrap it.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static void *counted(void *block) {
    outstanding += block != NULL;
    if (!block)
        errno = ENOMEM;
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size) {
    return counted(must_fail(FAULT_ALLOCATION) ? NULL : __libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return counted(must_fail(FAULT_ALLOCATION) ? NULL : __libc_calloc(count, size));
}

void *realloc(void *block, size_t size) {
    void *moved = counted(must_fail(FAULT_ALLOCATION) ? NULL : __libc_realloc(block, size));
    outstanding -= block && (moved || size == 0);
    return moved;
}

void free(void *block) {
    outstanding -= block != NULL;
    __libc_free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Those that cannot fail, or after which no program could go on or clean up.
static bool is_spared(int call) {
    static const int spared[] = {
        SYS_brk,          SYS_clock_nanosleep, SYS_close,   SYS_exit,
        SYS_exit_group,   SYS_futex,           SYS_getegid, SYS_geteuid,
        SYS_getgid,       SYS_getpid,          SYS_gettid,  SYS_getuid,
        SYS_kill,         SYS_munmap,          SYS_rseq,    SYS_rt_sigprocmask,
        SYS_rt_sigreturn, SYS_set_robust_list, SYS_umask,   SYS_wait4,
        SYS_getrandom, // libsodium aborts without it
    };
    for (size_t i = 0; i < sizeof spared / sizeof *spared; i++) {
        if (call == spared[i])
            return true;
    }
    return false;
}

// Programs that we start are counted only as whole: git's own failures are not ours to test.
static bool is_ours(const struct seccomp_notif *call) {
    return syscall(SYS_tgkill, getpid(), call->pid, 0) == 0 || call->data.nr == SYS_execve;
}

static void *supervise(void *unused) {
    while (listener < 0)
        usleep(10);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;
        struct seccomp_notif_resp answer = {.id = call.id,
                                            .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        if (!is_spared(call.data.nr) && is_ours(&call) && must_fail(FAULT_CALL)) {
            answer = (struct seccomp_notif_resp){.id = call.id, .error = -EIO};
            failed_call = call.data.nr;
        }
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return unused;
}

void faults_arm(fault_kind kind, long nth) {
    if (kind == FAULT_CALL) {
        pthread_t supervisor; // started first, so the filter is not on it
        struct sock_filter ask = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
        if (pthread_create(&supervisor, NULL, supervise, NULL) != 0)
            abort();
        listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){1, &ask});
        if (listener < 0)
            abort();
    }
    seen = 0;
    doomed = nth;
    armed[kind] = true;
}

long faults_disarm(void) {
    armed[FAULT_ALLOCATION] = false;
    armed[FAULT_CALL] = false;
    return seen;
}

int faults_failed_call(void) {
    return failed_call;
}

long allocations_outstanding(void) {
    return outstanding;
}
