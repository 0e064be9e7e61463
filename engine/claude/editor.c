// The editor reads a line of JSON and then the file. It prints "0" or "1" for `unchanged` and the
// memo on one line, and then the new file.

#include "engine/claude/editor.h"

#include <stdio.h>

#include "engine/base/cleanup.h"
#include "engine/base/command.h"
#include "engine/base/file.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/claude/claude.h"
#include "engine/claude/settings.h"
#include "engine/platform/process.h"

#define EDITOR_OPTION "--claude-settings"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    EXCHANGE_MAX = 8 << 20,
    STATUS_FAILED = 1,
    STATUS_NOT_SETTINGS = 3
};

int editor_run(const settings_edit *edit, settings_edited *out, failure *why) {
    json_auto_t *head =
        json_pack("{sO* ss* sb}", "ours", edit->ours, "memo", edit->memo, "first", edit->first);
    auto_free char *line = json_to_text(head, JSON_COMPACT);
    auto_free char *input = line ? text_format("%s\n%s", line, edit->text) : NULL;
    if (!input)
        return -ENOMEM;
    const char *argv[] = {process_self(), EDITOR_OPTION, NULL};
    auto_result command_result result = {0};
    int r =
        command_run(&(command){argv, .input_text = input, .output_limit = EXCHANGE_MAX}, &result);
    if (r < 0)
        return r;
    if (result.status == STATUS_NOT_SETTINGS)
        return failure_set(why, -EBADMSG, "%s", result.errors.data);
    const char *answer = result.output.data, *end = strchr(answer, '\n');
    if (result.status != 0 || !end || end == answer)
        return -EIO;
    out->unchanged = answer[0] == '1';
    out->memo = strndup(answer + 1, (size_t)(end - answer) - 1);
    out->text = strdup(end + 1);
    return out->memo && out->text ? 0 : -ENOMEM;
}

void settings_edited_clear(settings_edited *self) {
    free(pointer_take(&self->memo));
    free(pointer_take(&self->text));
}

// The memo has "ours", the document "before" they went in, and the one that we met "first".
static int document_edit(const json_t *head, json_t *met) {
    const char *memo_text = json_string_value(json_object_get(head, "memo"));
    memo_text = memo_text ? memo_text : "{}";
    json_auto_t *memo = json_from_text(memo_text, strlen(memo_text), 0, NULL);
    json_auto_t *before = json_deep_copy(met), *kept = json_deep_copy(met);
    json_t *ours = json_object_get(head, "ours"), *former = json_object_get(memo, "ours");
    json_t *first = json_is_true(json_object_get(head, "first")) || !former
                        ? met
                        : json_object_get(memo, "first");
    if (!memo || !before || !kept || settings_merge(kept, ours) < 0 ||
        settings_unmerge(before, former, json_object_get(memo, "before")) < 0)
        return STATUS_FAILED;
    bool unchanged =
        ours ? json_equal(ours, former) && json_equal(kept, met) : json_equal(before, first);
    json_auto_t *after = json_deep_copy(before);
    json_auto_t *next = json_pack("{sO* sO sO}", "ours", ours, "before", before, "first", first);
    if (!after || settings_merge(after, ours) < 0)
        return STATUS_FAILED;
    auto_free char *line = json_to_text(next, JSON_COMPACT), *text = settings_text(after);
    return !line || !text || printf("%d%s\n%s", unchanged, line, text) < 0 || fflush(stdout) != 0
               ? STATUS_FAILED
               : 0;
}

int claude_editor_main(int argc, char **argv) {
    if (argc != 2 || !text_equal(argv[1], EDITOR_OPTION))
        return -1;
    auto_account account nobody = {0};
    auto_buffer buffer input = {0};
    if (account_by_name("nobody", &nobody) < 0 || process_become(&nobody) < 0 ||
        process_forgo_privilege() < 0 || fd_read_all(STDIN_FILENO, EXCHANGE_MAX, &input) < 0)
        return STATUS_FAILED;
    json_auto_t *head = json_from_text(input.data, input.size, JSON_DISABLE_EOF_CHECK, NULL);
    const char *text = strchr(input.data, '\n');
    if (!head || !text++)
        return STATUS_FAILED;
    if (text_after(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    json_error_t error = {.line = 1};
    text = text[strspn(text, " \t\r\n")] ? text : "{}";
    json_auto_t *met = json_from_text(text, strlen(text), 0, &error);
    if (json_is_object(met))
        return document_edit(head, met);
    if (!met && errno == ENOMEM)
        return STATUS_FAILED;
    if (met)
        (void)fputs("it is no JSON object", stderr);
    else
        (void)fprintf(stderr, "it is not JSON, at line %d", error.line);
    return STATUS_NOT_SETTINGS;
}
