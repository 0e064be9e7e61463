// The agent's settings.json. A digest of the file and of our settings spares a witness the editor.

#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "engine/claude/agent.h"
#include "engine/claude/editor.h"
#include "engine/claude/wanted.h"

static json_t *digest_new(const json_t *ours, const char *text) {
    auto_free char *line = json_to_text(ours, JSON_COMPACT);
    auto_free char *both = line ? text_format("%s\n%s", line, text) : NULL;
    if (!both)
        return NULL;
    unsigned char digest[crypto_hash_sha256_BYTES];
    char hex[DIGEST_HEX_SIZE];
    crypto_hash_sha256(digest, (const unsigned char *)both, strlen(both));
    return json_string(sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
}

static const char *entry_text(const place_entry *found) {
    const buffer *content = &found->content;
    return S_ISREG(found->info.mode) && content->data && strlen(content->data) == content->size
               ? content->data
               : NULL;
}

static const char *memo_of(const agent_place *self) {
    return json_string_value(json_object_get(self->ledger, "memo"));
}

static int ledger_note(agent_place *self, const json_t *ours, const char *memo, const char *text) {
    if (json_object_set_new(self->ledger, "memo", json_string(memo)) < 0 ||
        json_object_set_new(self->ledger, "digest", digest_new(ours, text)) < 0)
        return -ENOMEM;
    return ledger_store(self->request, STEP, self->ledger);
}

// What is not ours is set aside whole, so nothing is lost even if it cannot be read as settings.
static int settings_replace(agent_place *self, json_t *ours, const place_entry *found,
                            failure *why) {
    const char *text = entry_text(found);
    bool first = !memo_of(self) || found->info.uid != 0 || !text;
    settings_edit edit = {ours, memo_of(self), first, text ? text : ""};
    auto_edited settings_edited edited = {0};
    int r = editor_run(&edit, &edited, why);
    if (r == -EBADMSG && first) {
        edit.text = "";
        r = editor_run(&edit, &edited, why);
    }
    if (r < 0 || (r = ledger_note(self, ours, edited.memo, edited.text)) < 0 ||
        (first && found->exists && (r = place_set_aside(self->fd, SETTINGS_NAME)) < 0))
        return r;
    return place_write(self->fd, SETTINGS_NAME, edited.text, 0, self->gid, 0640);
}

// 1 if it is sound and has our settings.
static int settings_check(agent_place *self, json_t *ours, const place_entry *found, failure *why) {
    const char *text = entry_text(found);
    if (!found->sound || !text || !memo_of(self) ||
        (found->info.gid != self->gid && !(found->info.mode & S_IROTH)))
        return 0;
    json_auto_t *digest = digest_new(ours, text);
    if (!digest || json_equal(digest, json_object_get(self->ledger, "digest")))
        return digest ? 1 : -ENOMEM;
    auto_edited settings_edited edited = {0};
    int r = editor_run(&(settings_edit){ours, memo_of(self), false, text}, &edited, why);
    if (r == 0 && edited.unchanged && self->request->mode == PASS_FIX)
        r = ledger_note(self, ours, edited.memo, text);
    return r < 0 ? r : edited.unchanged;
}

void agent_settings_take(agent_place *self) {
    const policy *rules = self->request->policy;
    json_auto_t *ours = wanted_agent_settings(rules);
    auto_entry place_entry found = {0};
    failure why = {0};
    const char *flaw = NULL;
    int r = ours ? place_look(self->fd, SETTINGS_NAME, self->uid, &found) : -ENOMEM;
    if (r == 0 && (r = settings_check(self, ours, &found, &why)) == 0) {
        flaw = place_entry_flaw(&found);
        if (self->request->mode == PASS_FIX)
            r = settings_replace(self, ours, &found, &why);
    }
    auto_free char *path = r == -EBADMSG ? path_join(self->path, SETTINGS_NAME) : NULL;
    if (path)
        rows_addf(self->request->out, STEP, ROW_ERROR, path, "mend or remove it, as root", "%s",
                  why.text);
    else
        agent_place_report(self, SETTINGS_NAME, flaw, r,
                           json_object_get(ours, "sandbox.enabled")
                               ? "the allowlist and the deny rules, which bind the agent alone"
                               : "the agent's deny rules");
}

int agent_settings_revert(agent_place *self) {
    auto_entry place_entry found = {0};
    int r = place_look(self->fd, SETTINGS_NAME, self->uid, &found);
    if (r < 0 || !memo_of(self) || (found.exists && found.info.uid != 0))
        return r;
    const char *text = entry_text(&found);
    if (!text)
        return found.exists ? -EBADMSG : place_give_back(self->fd, SETTINGS_NAME);
    auto_edited settings_edited edited = {0};
    if ((r = editor_run(&(settings_edit){NULL, memo_of(self), false, text}, &edited,
                        &(failure){0})) < 0 ||
        (r = place_give_back(self->fd, SETTINGS_NAME)) < 0 || edited.unchanged)
        return r;
    r = place_write(self->fd, SETTINGS_NAME, edited.text, self->uid, self->gid, 0600);
    return r < 0 ? r : 1;
}
