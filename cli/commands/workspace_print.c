#include <stdio.h>

#include "cli/commands/workspace.h"
#include "cli/fields.h"
#include "cli/output.h"
#include "engine/base/cleanup.h"
#include "engine/base/text.h"

static void notes_print(const json_t *answer) {
    const json_t *notes = json_object_get(answer, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        output_toned(TONE_CAUTION, "Note: ");
        output_text(note ? note : "");
        putchar('\n');
    }
}

static void lane_print(const char *before, const json_t *answer) {
    printf("%s ", before);
    output_text(field_text(answer, "name"));
    printf(" of ");
    output_text(field_text(answer, "repository"));
}

static void word_print(const json_t *answer, const char *key) {
    auto_free char *bytes = text_unescape(field_text(answer, key));
    auto_free char *word = bytes ? text_shell_word(bytes) : NULL;
    output_bytes(word ? word : "?");
}

static void command_print(const char *verb, const json_t *answer) {
    printf("isolation workspace %s ", verb);
    word_print(answer, "repository");
    printf(" --name ");
    word_print(answer, "name");
}

void workspace_open_print(const json_t *answer) {
    lane_print("Opened lane", answer);
    printf(", at %.12s:\n  ", field_text(answer, "base"));
    output_text(field_text(answer, "path"));
    putchar('\n');
    notes_print(answer);
    printf("Start the agent in it, from the repository:\n  isolation run --workspace ");
    word_print(answer, "name");
    printf(" -- COMMAND\n");
}

static int column_width(const json_t *lanes, const char *key) {
    size_t width = strlen(key);
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        size_t size = strlen(field_text(json_array_get(lanes, i), key));
        width = size > width ? size : width;
    }
    return (int)width + 2;
}

static void cell_print(const json_t *entry, const char *key, int width) {
    output_text(field_text(entry, key));
    printf("%*s", width - (int)strlen(field_text(entry, key)), "");
}

void workspace_list_print(const json_t *answer) {
    const json_t *entry, *lanes = json_object_get(answer, "workspaces");
    if (json_array_size(lanes) == 0) {
        puts("No lane is open; 'isolation workspace open' makes one.");
        return;
    }
    int repository = column_width(lanes, "repository"), name = column_width(lanes, "name");
    output_toned(TONE_FAINT, "%-*s%-*s%-10s%-12sPATH\n", repository, "REPOSITORY", name, "NAME",
                 "KIND", "STATE");
    size_t index;
    json_array_foreach(lanes, index, entry) {
        cell_print(entry, "repository", repository);
        cell_print(entry, "name", name);
        output_toned(TONE_PLAIN, "%-10s", field_text(entry, "kind"));
        output_toned(field_is(entry, "state", "broken")                   ? TONE_BAD
                     : json_is_true(json_object_get(entry, "unaccepted")) ? TONE_CAUTION
                                                                          : TONE_PLAIN,
                     "%-12s", field_text(entry, "state"));
        output_text(field_text(entry, "path"));
        printf("%s", field_text(entry, "detail")[0] ? "\n  " : "");
        output_text(field_text(entry, "detail"));
        putchar('\n');
    }
}

static tone line_tone(const char *line) {
    if (text_after(line, "diff --git "))
        return TONE_STRONG;
    return line[0] == '+'   ? TONE_GOOD
           : line[0] == '-' ? TONE_BAD
           : line[0] == '@' ? TONE_CHANGE
                            : TONE_PLAIN;
}

// Line breaks and tabs are the only controls that reach the terminal.
static bool patch_print(const char *escaped) {
    auto_free char *patch = text_unescape(escaped);
    for (char *rest = patch, *line; (line = strsep(&rest, "\n")) && (rest || line[0]);) {
        tone colour = line_tone(line);
        for (const char *piece; (piece = strsep(&line, "\t"));) {
            auto_free char *shown = text_printable(piece);
            if (!shown)
                return false;
            output_toned(colour, "%s%s", shown, line ? "\t" : "");
        }
        putchar('\n');
    }
    return patch;
}

static void work_print(const json_t *answer) {
    size_t index;
    const json_t *each;
    json_array_foreach(json_object_get(answer, "commits"), index, each) {
        output_toned(TONE_CHANGE, "  %.12s ", field_text(each, "commit"));
        output_text(field_text(each, "subject"));
        putchar('\n');
    }
    const json_t *files = json_object_get(answer, "files");
    printf("%zu file%s changed%s\n", json_array_size(files), plural_s(json_array_size(files)),
           json_array_size(files) ? ":" : ".");
    json_array_foreach(files, index, each) {
        printf("  %-9s", field_text(each, "change"));
        output_text(field_text(each, "path"));
        putchar('\n');
    }
}

static void control_print(const json_t *answer) {
    const json_t *control = json_object_get(answer, "control");
    if (json_array_size(control) > 0)
        output_toned(TONE_BAD, "Control files change, which your tools will obey once merged:\n");
    for (size_t i = 0; i < json_array_size(control); i++) {
        const char *path = json_string_value(json_array_get(control, i));
        printf("  ");
        output_text(path ? path : "");
        putchar('\n');
    }
}

void workspace_diff_print(const json_t *answer) {
    lane_print("Lane", answer);
    printf(" is at %s\n", field_text(answer, "commit"));
    work_print(answer);
    const char *patch = field_text(answer, "patch");
    if (patch[0] && (putchar('\n') < 0 || !patch_print(patch) || putchar('\n') < 0)) {
        output_toned(TONE_BAD, "\nThe patch could not be shown in full.\n");
        return;
    }
    control_print(answer);
    notes_print(answer);
    if (json_is_true(json_object_get(answer, "unsaved"))) {
        output_toned(TONE_CAUTION, "The lane also has unsaved changes. To see them here:\n  ");
        command_print("park", answer);
        putchar('\n');
    } else if (json_array_size(json_object_get(answer, "commits")) > 0) {
        printf("To take exactly this:\n  ");
        command_print("accept", answer);
        printf(" --expect %s\n", field_text(answer, "commit"));
    }
}

void workspace_sync_print(const json_t *answer) {
    lane_print("Lane", answer);
    printf(json_is_true(json_object_get(answer, "synced"))
               ? " is up to date with %.12s.\n"
               : " has your branches, but is still based on %.12s.\n",
           field_text(answer, "base"));
    notes_print(answer);
}

void workspace_park_print(const json_t *answer) {
    bool parked = json_is_true(json_object_get(answer, "parked"));
    lane_print(parked ? "Parked lane" : "Nothing is unsaved in lane", answer);
    printf(", at %.12s.\n", field_text(answer, "commit"));
    notes_print(answer);
}

void workspace_accept_print(const json_t *answer) {
    lane_print("Accepted lane", answer);
    printf(" as %s, at %s\n", field_text(answer, "ref"), field_text(answer, "commit"));
    work_print(answer);
    control_print(answer);
    notes_print(answer);
    printf("To merge it:\n  ");
    output_text(field_text(answer, "merge"));
    putchar('\n');
}

void workspace_close_print(const json_t *answer) {
    lane_print("Closed lane", answer);
    puts(".");
    notes_print(answer);
}
