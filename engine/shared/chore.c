// Words and answers travel as a JSON array of escaped strings.

#include "engine/shared/chore.h"

#include <fcntl.h>
#include <signal.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/platform/fs.h"
#include "engine/platform/process.h"

enum {
    WORDS_MAX = 64 << 20,
    PATIENCE_MS = 120 * 1000,
};

static chore *const chores[] = {chore_unpack_refs, chore_list_workspaces, chore_configure_agent,
                                chore_judge_operations};

static char *words_encode(const char *const *words) {
    json_auto_t *list = json_array();
    for (; words && *words; words++) {
        if (json_array_append_new(list, text_json(*words)) < 0)
            return NULL;
    }
    return json_to_text(list, JSON_COMPACT);
}

static int words_decode(const buffer *text, strings *out) {
    json_auto_t *list = json_from_text(text->data, text->size, 0, NULL);
    int r = json_is_array(list) ? 0 : -EPROTO;
    for (size_t i = 0; r == 0 && i < json_array_size(list); i++) {
        const char *word = json_string_value(json_array_get(list, i));
        r = word ? strings_adopt(out, text_unescape(word)) : -EPROTO;
    }
    return r;
}

int chore_run(chore *which, const account *as, const char *const *words, strings *answer,
              failure *why) {
    char number[] = "0";
    while (chores[number[0] - '0'] != which)
        number[0]++;
    const char *argv[] = {process_self(), CHORE_OPTION, as->name, number, NULL};
    auto_free char *input = words_encode(words);
    auto_result command_result result = {0};
    const command run = {
        .argv = argv, .input_text = input, .timeout_ms = PATIENCE_MS, .may_be_hindered = true};
    int r = input ? command_run(&run, &result) : -ENOMEM;
    if (r == 0 && result.status != 0)
        return failure_set(why, result.status < 128 ? -result.status : -EINTR, "%s",
                           result.errors.size ? result.errors.data : "its process was killed");
    if (r == 0 && answer)
        r = words_decode(&result.output, answer);
    return r < 0 ? failure_set(why, r, "%s", strerror(-r)) : 0;
}

static int chore_serve(const char *user, chore *which, failure *why) {
    auto_account account as = {0};
    auto_buffer buffer input = {0};
    auto_strings strings words = {0}, answer = {0};
    // It changes its identity itself, so that no other process of that user can trace it.
    int r = account_by_name(user, &as);
    if (r < 0 || (r = process_become(&as)) < 0 || (r = process_forgo_privilege()) < 0 ||
        (r = fd_read_all(STDIN_FILENO, WORDS_MAX, &input)) < 0 ||
        (r = words_decode(&input, &words)) < 0 || (r = which(&words, &answer, why)) < 0)
        return r;
    auto_free char *output = words_encode((const char *const *)answer.items);
    return output ? fd_write_all(STDOUT_FILENO, output, strlen(output)) : -ENOMEM;
}

int chore_main(const char *user, const char *number) {
    size_t at = (size_t)(number[0] - '0');
    failure why = {""};
    (void)signal(SIGTERM, SIG_IGN);
    int r = at < COUNT_OF(chores) ? chore_serve(user, chores[at], &why) : -EINVAL;
    if (r < 0)
        (void)fputs(why.text[0] ? why.text : strerror(-r), stderr);
    return -r;
}

int chore_file_read(const char *directory, const char *name, size_t limit, buffer *out) {
    auto_free char *path = path_join(directory, name);
    auto_close int pinned = path ? inode_pin(AT_FDCWD, path) : -ENOMEM;
    inode info;
    int r = pinned < 0 ? pinned : inode_stat(pinned, "", &info);
    if (r < 0 || !S_ISREG(info.mode))
        return r < 0 ? r : S_ISDIR(info.mode) ? -EISDIR : -EBADMSG;
    auto_close int fd = regular_file_open(AT_FDCWD, path);
    return fd < 0 ? fd : fd_read_all(fd, limit, out);
}
