// sudo itself is asked, since nothing else reads sudoers as it does. That costs more than all the
// rest of a small witness, so the verdict is kept for as long as every input is the same.
#include "engine/host/sudo.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "engine/base/cleanup.h"
#include "engine/base/clock.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/platform/host.h"
#include "engine/platform/traits.h"

#define SUDO_CONF "/etc/sudo.conf"

enum {
    INPUTS_MAX = 4096,
    SUDO_TIMEOUT_MS = 30 * 1000
};

typedef struct {
    const char *program, *user;
    const identity *spellings;
} question;

typedef struct {
    strings inputs; // none if the verdict may not be used again
    buffer stamp;
    int verdict;
} answer;

static int sudo_ask(const question *asked, failure *why) {
    const char *argv[] = {asked->program, "-n", "-l", "-U", asked->user, NULL};
    auto_result command_result result = {0};
    int r = command_run(&(command){.argv = argv, .timeout_ms = SUDO_TIMEOUT_MS}, &result);
    if (r < 0)
        return r;
    // The exit status does not tell these apart.
    if (strstr(result.output.data, " may run the following commands"))
        return 1;
    if (strstr(result.output.data, " is not allowed to run sudo"))
        return 0;
    return failure_set(why, -EIO, "it exited with %d: %.*s", result.status,
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
}

// Gives -ENOTSUP unless sudo takes its rules from the usual files alone.
static int sources_check(void) {
    auto_strings strings sources = {0};
    int r = host_name_sources("sudoers", &sources);
    strings_foreach(source, &sources) {
        if (!text_equal(source, "files"))
            return -ENOTSUP;
    }
    auto_buffer buffer text = {0};
    if (r == 0 && (r = file_read(SUDO_CONF, RULES_FILE_MAX, &text)) == -ENOENT)
        return 0;
    for (char *rest = text.data, *line; r == 0 && (line = strsep(&rest, "\n"));) {
        if (strcasestr(strsep(&line, "#"), "plugin"))
            r = -ENOTSUP;
    }
    return r;
}

static int input_expand(const char *path, strings *inputs) {
    auto_free char *directory = path_parent(path);
    auto_buffer buffer text = {0};
    int r = directory ? file_read(path, RULES_FILE_MAX, &text) : -ENOMEM;
    if (r == -EISDIR)
        return rules_list(path, inputs);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    return sudoers_includes(text.data, directory, inputs);
}

static int inputs_find(const question *asked, strings *inputs) {
    if (strings_add(inputs, "/etc/sudoers") < 0 || strings_add(inputs, "/etc/sudoers-rs") < 0 ||
        strings_add(inputs, "/usr/etc/sudoers") < 0)
        return -ENOMEM;
    int r = sources_check();
    for (size_t i = 0; r == 0 && i < inputs->count; i++)
        r = inputs->count > INPUTS_MAX ? -E2BIG : input_expand(inputs->items[i], inputs);
    const char *others[] = {asked->program, SUDO_CONF,     host_name_service_file,
                            "/etc/hosts",   "/etc/passwd", "/etc/group"};
    for (size_t i = 0; r == 0 && i < COUNT_OF(others); i++)
        r = strings_add(inputs, others[i]);
    return r;
}

// A file changed within the clock's last tick may change again and keep its ctime.
static int file_stamp(const char *path, int64_t now, buffer *stamp) {
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? buffer_append(stamp, "-", 1) : last_error();
    int64_t changed = status.STAT_CHANGED.tv_sec * SECOND + status.STAT_CHANGED.tv_nsec;
    int64_t tick = status.STAT_CHANGED.tv_nsec ? 20 * MILLISECOND : 2 * SECOND;
    if (changed > now - tick)
        return -EAGAIN;
    const uint64_t marks[] = {(uint64_t)status.st_dev, status.st_ino, (uint64_t)changed};
    return buffer_append(stamp, marks, sizeof marks);
}

static int stamp_take(const question *asked, const strings *inputs, int64_t now, buffer *stamp) {
    struct utsname system;
    if (uname(&system) < 0)
        return last_error();
    int r = buffer_printf(stamp, "%s\n%s\n", asked->program, system.nodename);
    const strings *users = &asked->spellings->users, *groups = &asked->spellings->groups;
    for (size_t i = 0; r == 0 && i < users->count; i++)
        r = buffer_printf(stamp, "%s\n", users->items[i]);
    for (size_t i = 0; r == 0 && i < groups->count; i++)
        r = buffer_printf(stamp, ":%s\n", groups->items[i]);
    for (size_t i = 0; r == 0 && i < inputs->count; i++)
        r = file_stamp(inputs->items[i], now, stamp);
    return r;
}

static bool answer_holds(const answer *self, const question *asked, int64_t now) {
    auto_buffer buffer stamp = {0};
    return self->inputs.count > 0 && stamp_take(asked, &self->inputs, now, &stamp) == 0 &&
           stamp.data && self->stamp.data && stamp.size == self->stamp.size &&
           memcmp(stamp.data, self->stamp.data, stamp.size) == 0;
}

// `now` lies before any input was read, so one that changed meanwhile cannot be stamped.
static void answer_renew(answer *self, const question *asked, int64_t now, failure *why) {
    strings_clear(&self->inputs);
    buffer_clear(&self->stamp);
    bool stamped = inputs_find(asked, &self->inputs) == 0 &&
                   stamp_take(asked, &self->inputs, now, &self->stamp) == 0;
    self->verdict = sudo_ask(asked, why);
    if (self->verdict < 0 || !stamped || !answer_holds(self, asked, now))
        strings_clear(&self->inputs);
}

int sudo_grants(const char *user, const identity *spellings, failure *why) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static answer last;
    auto_free char *program = command_find("sudo");
    if (!program)
        return errno == ENOENT ? 0 : last_error();
    question asked = {program, user, spellings};
    pthread_mutex_lock(&lock);
    int64_t now = clock_now(CLOCK_REALTIME);
    if (!answer_holds(&last, &asked, now))
        answer_renew(&last, &asked, now, why);
    int verdict = last.verdict;
    pthread_mutex_unlock(&lock);
    return verdict;
}
