// The drop-in among Claude Code's managed settings. It is wholly ours, and no other file is
// touched.

#include <fcntl.h>

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/claude/claude.h"
#include "engine/claude/place.h"
#include "engine/claude/settings.h"
#include "engine/claude/wanted.h"
#include "engine/declaration/trust.h"
#include "engine/pass/probes.h"

#define STEP STEP_MANAGED_CLAUDE
#define DROP_INS CLAUDE_MANAGED_DIRECTORY "/managed-settings.d"
#define DROP_IN_NAME "90-isolation.json" // late, since a later one overrides it
#define DROP_IN DROP_INS "/" DROP_IN_NAME

static const char *const directories[] = {DROP_INS, CLAUDE_MANAGED_DIRECTORY};

static char *drop_in_text(const policy *rules) {
    json_auto_t *ours = wanted_managed_settings(rules), *document = json_object();
    return ours && document && settings_merge(document, ours) == 0 ? settings_text(document) : NULL;
}

// The ledger says which directories are ours to remove again.
static int drop_in_write(const pass_request *request, const char *text) {
    json_auto_t *ledger = NULL;
    int r = ledger_load(request, STEP, &ledger);
    if (r < 0 || (!ledger && !(ledger = json_object())))
        return r < 0 ? r : -ENOMEM;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (access(directories[i], F_OK) < 0 && errno == ENOENT &&
            json_object_set_new(ledger, directories[i], json_true()) < 0)
            return -ENOMEM;
    }
    if ((r = ledger_store(request, STEP, ledger)) < 0 || (r = directory_ensure(DROP_INS, 0755)) < 0)
        return r;
    auto_close int directory = open(DROP_INS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory < 0 ? last_error() : place_write(directory, DROP_IN_NAME, text, 0, 0, 0644);
}

static int drop_in_take(const pass_request *request, const char **flaw) {
    auto_free char *text = drop_in_text(request->policy);
    if (!text)
        return -ENOMEM;
    auto_close int directory = open(DROP_INS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 && errno != ENOENT)
        return last_error();
    auto_entry place_entry found = {0};
    int r = place_look(directory, DROP_IN_NAME, (uid_t)-1, &found);
    if (r < 0 || place_entry_is(&found, S_IFREG, text))
        return r;
    *flaw = place_entry_flaw(&found);
    return request->mode == PASS_FIX ? drop_in_write(request, text) : 0;
}

static void drop_in_probe(const pass_request *request) {
    const unsigned keep = PROBE_BIT(PROBE_REMOVE) | PROBE_BIT(PROBE_CHMOD);
    const probe_wish wishes[] = {
        {STEP, DROP_IN, PROBE_BIT(PROBE_READ), true},
        {STEP, DROP_IN, keep | PROBE_BIT(PROBE_WRITE), false},
        {STEP, DROP_INS, keep | PROBE_BIT(PROBE_CREATE), false},
    };
    probes_try(request, wishes, COUNT_OF(wishes));
}

void managed_claude_take(const pass_request *request) {
    if (request->mode == PASS_PROBE) {
        drop_in_probe(request);
        return;
    }
    trust above = {0};
    int r = trust_examine(DROP_INS, &above);
    if (r == 0 && above.flaw) {
        auto_free char *word = text_shell_word(above.path);
        auto_free char *fix = word ? text_format("%s %s", above.remedy, word) : NULL;
        rows_addf(request->out, STEP, ROW_ERROR, above.path, fix, "it %s", above.flaw);
        return;
    }
    const char *flaw = NULL;
    if (r == 0 || r == -ENOENT)
        r = drop_in_take(request, &flaw);
    place_report(request, STEP, DROP_IN, flaw, r,
                 wanted_for_host(request->policy)
                     ? "worktree.bgIsolation, the allowlist and the deny rules, which bind every "
                       "user of this host, the owner too"
                     : "worktree.bgIsolation, for every user of this host");
}

static int drop_in_remove(const pass_request *request, const json_t *ledger) {
    if (unlink(DROP_IN) == 0)
        rows_addf(request->out, STEP, ROW_CHANGED, DROP_IN, NULL, "removed");
    else if (errno != ENOENT)
        return last_error();
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (json_object_get(ledger, directories[i]) && rmdir(directories[i]) < 0 &&
            errno != ENOENT && errno != ENOTEMPTY && errno != EEXIST)
            return last_error();
    }
    return ledger_remove(request, STEP);
}

void managed_claude_revert(const pass_request *request) {
    json_auto_t *ledger = NULL;
    int r = ledger_load(request, STEP, &ledger);
    if (r < 0 || (r = drop_in_remove(request, ledger)) < 0)
        rows_add_error(request->out, STEP, DROP_IN, "remove it", r);
}
