// Starting git and jj as the owner or as the agent. Root never runs either.

#include "engine/workspace/programs.h"

#include <sys/stat.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/base/thread.h"
#include "engine/platform/process.h"

enum {
    BRIEF_MS = 60 * 1000,
    PATIENT_MS = 30 * 60 * 1000,
    OUTPUT_MIB = 256,
};

// clang-format off
static const char *const git_options[] = {
    "--no-pager", "--no-replace-objects",
    "-c", "core.hooksPath=/dev/null",
    "-c", "core.fsmonitor=false",
    "-c", "gc.auto=0",
    "-c", "maintenance.auto=false",
    "-c", "commit.gpgSign=false",
    "-c", "submodule.recurse=false",
    NULL};
// clang-format on

int words_add(strings *list, const char *const *words) {
    for (; words && *words; words++) {
        if (strings_add(list, *words) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int directory_add(strings *list, const char *directory) {
    return directory[0] != '/' || strings_contain(list, directory) ? 0
                                                                   : strings_add(list, directory);
}

// Where programs are looked for: beside the caller's, the lane's, then where the service would.
static int directories_list(const lane_job *job, const lane *self, const char *program,
                            strings *out) {
    bool jj = text_equal(program, "jj");
    const char *known[] = {jj ? job->jj : job->git, jj ? self->jj : self->git, job->git, self->git};
    int r = 0;
    for (size_t i = 0; r == 0 && i < COUNT_OF(known); i++) {
        auto_free char *parent = known[i] ? path_parent(known[i]) : strdup("");
        r = parent ? directory_add(out, parent) : -ENOMEM;
    }
    const char *inherited = getenv("PATH");
    auto_free char *path =
        text_format("%s:/usr/local/bin:/usr/bin:/bin", inherited ? inherited : "");
    if (!path)
        return -ENOMEM;
    for (char *rest = path, *each; r == 0 && (each = strsep(&rest, ":"));)
        r = directory_add(out, each);
    return r;
}

static int path_variable_add(const strings *directories, strings *env) {
    auto_buffer buffer path = {0};
    strings_foreach(directory, directories) {
        if (buffer_printf(&path, "%s%s", path.size ? ":" : "PATH=", directory) < 0)
            return -ENOMEM;
    }
    return strings_add(env, path.data);
}

static int identity_add(const lane_job *job, strings *env) {
    static const char *const names[] = {"GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "JJ_USER"};
    static const char *const emails[] = {"GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL", "JJ_EMAIL"};
    auto_free char *email = lane_agent_email(job);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!email || strings_adopt(env, text_format("%s=%s", names[i], job->agent.name)) < 0 ||
            strings_adopt(env, text_format("%s=%s", emails[i], email)) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int environment_build(const lane_job *job, const lane_call *call, const char *directory,
                             strings *env) {
    auto_free char *parent = path_parent(directory);
    if (!parent || words_add(env, call->env) < 0 ||
        words_add(env, WORDS("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
                             "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "JJ_EDITOR=true")) < 0 ||
        strings_adopt(env, text_format("GIT_CEILING_DIRECTORIES=%s", parent)) < 0)
        return -ENOMEM;
    if (text_equal(call->words[0], "git") && !call->own_config &&
        strings_add(env, "GIT_CONFIG_GLOBAL=/dev/null") < 0)
        return -ENOMEM;
    return call->as == AS_AGENT ? identity_add(job, env) : 0;
}

static int arguments_build(const lane *self, const lane_call *call, strings *argv) {
    bool git = text_equal(call->words[0], "git"), jj = text_equal(call->words[0], "jj");
    if (strings_add(argv, call->words[0]) < 0 || (git && words_add(argv, git_options) < 0) ||
        (jj && words_add(argv, WORDS("--no-pager", "--color=never")) < 0))
        return -ENOMEM;
    if (git && call->as == AS_OWNER && !call->directory &&
        strings_adopt(argv, text_format("--git-dir=%s", self->git_dir)) < 0)
        return -ENOMEM;
    return words_add(argv, call->words + 1);
}

// Runs the first of that name that the user may run.
static int program_search(const lane_job *job, const strings *directories, const char *name,
                          strings *argv, command *run, command_result *result) {
    int outcome = -ENOENT;
    strings_foreach(directory, directories) {
        auto_free char *program = path_join(directory, name);
        struct stat info;
        if (!program)
            return -ENOMEM;
        if (stat(program, &info) < 0 || (run->as != &job->agent && info.st_uid == job->agent.uid))
            continue;
        free(argv->items[0]);
        argv->items[0] = pointer_take(&program);
        command_result_clear(result);
        if ((outcome = command_run(run, result)) != -EACCES)
            break;
    }
    return outcome;
}

static int start_explain(const command *run, const char *name, int error, failure *why) {
    const char *user = run->as->name;
    if (error == -ENOENT && access(run->directory, F_OK) < 0)
        return failure_set(why, LANE_REFUSED, "%s does not exist any more", run->directory);
    switch (error) {
    case -ENOENT:
        return failure_set(why, LANE_REFUSED,
                           "%s is not installed, or is on neither your PATH nor the service's",
                           name);
    case -EACCES:
        return failure_set(why, LANE_REFUSED,
                           "%s may not run %s in %s; if the program lies in your home, add its "
                           "directory to \"share\" in the declaration and run 'isolation apply'",
                           user, run->argv[0], run->directory);
    case -ETIMEDOUT:
        return failure_set(why, LANE_REFUSED, "%s stood still in %s, or took over %d s", name,
                           run->directory, run->timeout_ms / 1000);
    case -EFBIG:
        return failure_set(why, LANE_REFUSED, "%s printed more than the limit of %d MiB", name,
                           OUTPUT_MIB);
    default:
        return failure_set(why, error, "cannot run %s as %s: %s", name, user, strerror(-error));
    }
}

static int exit_explain(const command *run, const lane_call *call, command_result *result,
                        failure *why) {
    auto_buffer buffer said = {0};
    pieces_foreach(line, &result->errors, '\n') {
        if (line[0] && said.size < sizeof why->text &&
            buffer_printf(&said, "%s%s", said.size ? "; " : ": ", line) < 0)
            return -ENOMEM;
    }
    const char *verb = call->words[1] && call->words[1][0] != '-' ? call->words[1] : "";
    return failure_set(why, LANE_REFUSED, "%s%s%s failed as %s in %s%s", call->words[0],
                       verb[0] ? " " : "", verb, run->as->name, run->directory,
                       said.size ? said.data : "");
}

// `streams` gives the standard input and output, where they are not text.
static int call_run(const lane_job *job, const lane *self, const lane_call *call, command streams,
                    buffer *output, failure *why) {
    if (job->memory->cancelled)
        return failure_set(why, -ECANCELED, "the service is stopping");
    const char *name = call->words[0];
    const char *directory = call->directory        ? call->directory
                            : call->as == AS_OWNER ? self->repository
                                                   : self->path;
    auto_strings strings directories = {0}, argv = {0}, env = {0};
    if (directories_list(job, self, name, &directories) < 0 ||
        arguments_build(self, call, &argv) < 0 ||
        environment_build(job, call, directory, &env) < 0 ||
        path_variable_add(&directories, &env) < 0)
        return -ENOMEM;
    command run = {.argv = strings_words(&argv),
                   .env = strings_words(&env),
                   .as = call->as == AS_OWNER ? &job->rules->owner : &job->agent,
                   .directory = directory,
                   .input = streams.input,
                   .output = streams.output,
                   .input_text = call->input,
                   .timeout_ms = call->brief ? BRIEF_MS : PATIENT_MS,
                   .may_be_hindered = true,
                   .input_coming = streams.input_coming,
                   .output_limit = (size_t)OUTPUT_MIB << 20};
    auto_result command_result result = {0};
    int r = program_search(job, &directories, name, &argv, &run, &result);
    if (r < 0)
        return start_explain(&run, name, r, why);
    if (result.status != 0 && !call->may_fail)
        return exit_explain(&run, call, &result, why);
    if (output) {
        *output = result.output;
        result.output = (buffer){0};
    }
    return result.status;
}

int lane_run(lane_job *job, const lane *self, const lane_call *call, buffer *output) {
    return call_run(job, self, call, (command){0}, output, job->why);
}

int lane_run_id(lane_job *job, const lane *self, const lane_call *call, object_id *out) {
    auto_buffer buffer printed = {0};
    int r = lane_run(job, self, call, &printed);
    if (r == 0 && !object_id_parse(printed.data, out))
        return failure_set(job->why, LANE_REFUSED, "%s named no commit for lane %s", call->words[0],
                           self->name);
    return r;
}

typedef struct {
    const lane_job *job;
    const lane *subject;
    const lane_call *call;
    int output, result;
    atomic_bool working;
    failure why;
} producer;

static void *producer_run(void *context) {
    producer *self = context;
    self->result = call_run(self->job, self->subject, self->call, (command){.output = self->output},
                            NULL, &self->why);
    fd_release(&self->output);
    self->working = false;
    return NULL;
}

int lane_pipe(lane_job *job, const lane *self, const lane_call *from, const lane_call *to,
              buffer *output) {
    producer source = {job, self, from, .output = -1, .working = true};
    auto_close int input = -1;
    thread helper = {0};
    int r = process_pipe(&input, &source.output);
    if (r < 0 || (r = thread_start(&helper, producer_run, &source)) < 0) {
        fd_release(&source.output);
        return r;
    }
    r = call_run(job, self, to, (command){.input = input, .input_coming = &source.working}, output,
                 job->why);
    fd_release(&input);
    thread_join(&helper);
    if (source.result >= 0)
        return r;
    // Either may have failed only because the other did.
    failure reader = r < 0 ? *job->why : (failure){0};
    return failure_set(job->why, source.result, "%s%s%s", reader.text, r < 0 ? "; and " : "",
                       source.why.text);
}
