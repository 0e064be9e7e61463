#include "engine/base/command.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/process.h"
#include "engine/platform/traits.h"

enum {
    START_LIMIT_MS = 8000
};

#define DEATH_LIMIT SECOND

char *command_find(const char *name) {
    if (strchr(name, '/'))
        return strdup(name);
    char directories[] = TOOL_PATH, *rest = directories;
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        auto_free char *path = path_join(directory, name);
        if (!path)
            return NULL;
        if (access(path, X_OK) == 0)
            return pointer_take(&path);
        if (errno != ENOENT && errno != EACCES && errno != ENOTDIR)
            return NULL;
    }
    errno = ENOENT;
    return NULL;
}

static int environment_default(strings *env, const char *name, const char *value) {
    strings_foreach(entry, env) {
        const char *rest = text_after(entry, name);
        if (rest && rest[0] == '=')
            return 0;
    }
    return strings_adopt(env, text_format("%s=%s", name, value));
}

static int environment_build(const command *self, strings *env) {
    for (const char *const *entry = self->env; entry && *entry; entry++) {
        if (strings_add(env, *entry) < 0)
            return -ENOMEM;
    }
    if (environment_default(env, "PATH", TOOL_PATH) < 0 ||
        environment_default(env, "LC_ALL", "C") < 0)
        return -ENOMEM;
    if (self->as && (environment_default(env, "HOME", self->as->home) < 0 ||
                     environment_default(env, "USER", self->as->name) < 0))
        return -ENOMEM;
    return 0;
}

// Between fork and exec in a threaded program: system calls only. Returns on failure alone.
static void child_exec(const command *self, const char *program, char *const *env) {
    const int given[] = {self->input, self->output, self->errors};
    int copies[3];
    for (int fd = 0; fd < 3; fd++) {
        int source = given[fd] > 0 ? given[fd] : open("/dev/null", O_RDWR | O_CLOEXEC);
        if (source < 0 || (copies[fd] = fcntl(source, F_DUPFD_CLOEXEC, 3)) < 0)
            return;
    }
    for (int fd = 0; fd < 3; fd++) {
        if (dup2(copies[fd], fd) < 0)
            return;
    }
    if (setsid() < 0 || process_seal_descriptors() < 0)
        return;
    if (self->as &&
        (process_become(self->as) < 0 || (!self->may_regain && process_curb_privilege() < 0)))
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    umask(022);
    if (chdir(self->directory ? self->directory : "/") == 0)
        execve(program, (char *const *)self->argv, env);
}

// 0 once the program has replaced the child. The child's new user can stop it before then.
static int exec_await(const command *self, int report) {
    int ready, error = 0;
    do
        ready = poll(&(struct pollfd){report, POLLIN, 0}, 1, self->as ? START_LIMIT_MS : -1);
    while (ready < 0 && errno == EINTR);
    if (ready == 0)
        return -ETIMEDOUT;
    return ready < 0 || read(report, &error, sizeof error) < 0 ? last_error() : error;
}

int command_start(const command *self, pid_t *pid) {
    auto_free char *program = command_find(self->argv[0]);
    if (!program)
        return last_error();
    auto_strings strings env = {0};
    auto_close int report = -1, child_report = -1;
    int r = environment_build(self, &env);
    if (r < 0 || (r = process_pipe(&report, &child_report)) < 0)
        return r;
    pid_t child = fork();
    if (child < 0)
        return last_error();
    if (child == 0) {
        child_exec(self, program, env.items);
        r = last_error();
        (void)fd_write_all(child_report, &r, sizeof r);
        _exit(127);
    }
    fd_release(&child_report);
    if ((r = exec_await(self, report)) < 0)
        command_kill(child);
    else
        *pid = child;
    return r;
}

static int status_of(int waited) {
    return WIFEXITED(waited) ? WEXITSTATUS(waited) : 128 + WTERMSIG(waited);
}

int command_wait(pid_t pid) {
    int status;
    while (waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR)
            return last_error();
    }
    return status_of(status);
}

int command_wait_briefly(pid_t pid, int64_t patience) {
    for (int64_t pause = MILLISECOND / 100; patience > 0; patience -= pause, pause *= 2) {
        int status;
        pid_t ended = waitpid(pid, &status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? last_error() : status_of(status);
        clock_pause(pause);
    }
    return -EAGAIN;
}

static void *reaper_run(void *pid) {
    (void)command_wait(*(pid_t *)pid);
    free(pid);
    return NULL;
}

void command_kill(pid_t pid) {
    kill(pid, SIGKILL); // it may not lead a group yet
    kill(-pid, SIGKILL);
    if (command_wait_briefly(pid, DEATH_LIMIT) != -EAGAIN)
        return;
    // Whoever traces a process decides when its parent hears of its death.
    pid_t *late = malloc(sizeof *late);
    pthread_t reaper;
    if (late)
        *late = pid;
    if (late && pthread_create(&reaper, NULL, reaper_run, late) == 0)
        pthread_detach(reaper);
    else
        free(late); // it stays a zombie
}
