// The `host` rows: what would void the boundary however right the ACLs are.
#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/paths.h"
#include "engine/declaration/trust.h"
#include "engine/host/grants.h"
#include "engine/host/host.h"
#include "engine/platform/host.h"
#include "engine/platform/process.h"
#include "engine/platform/traits.h"
#include "engine/platform/volume.h"

typedef enum {
    FILE_PUBLIC,
    FILE_OPTIONAL, // public, and no harm if absent
    FILE_PRIVATE,
} file_kind;

static void verdict_add(rows *out, const char *target, bool holds, const char *sound,
                        const char *flaw, const char *fix) {
    rows_addf(out, STEP_HOST, holds ? ROW_OK : ROW_DRIFT, target, holds ? NULL : fix, "%s",
              holds ? sound : flaw);
}

static void subordinates_check(const account *agent, rows *out) {
    int r = host_has_subordinates(agent);
    if (r == -ENOTSUP)
        rows_addf(out, STEP_HOST, ROW_ERROR, agent->name, "set `subid: files` in nsswitch.conf",
                  "cannot check subordinate ids that a directory service keeps");
    else if (r < 0)
        rows_add_error(out, STEP_HOST, agent->name, "read the subordinate ids", r);
    else
        verdict_add(out, agent->name, r == 0, "the agent has no subuid or subgid range",
                    "the agent has a subuid or subgid range, which gets past its deny",
                    "isolation apply");
}

static void agent_check(const policy *declared, rows *out) {
    auto_account account agent = {0};
    int r = account_by_name(declared->agent, &agent);
    if (r == -ENOENT && host_lists_user(declared->agent) == 0)
        return;
    if (r < 0) {
        rows_add_error(out, STEP_HOST, declared->agent, "look it up", r == -ENOENT ? -EIO : r);
        return;
    }
    verdict_add(out, agent.name, agent.uid != 0 && agent.uid != declared->owner.uid,
                "the agent is neither root nor the owner",
                agent.uid == 0 ? "the agent is root" : "the agent has the owner's uid",
                "name another \"agent\" in the declaration");
    subordinates_check(&agent, out);
    grants_check(&agent, out);
}

static void hard_links_check(rows *out) {
    int r = host_protects_hard_links();
    if (r == -ENOTSUP)
        rows_addf(out, STEP_HOST, ROW_WARN, host_hard_link_setting, host_hard_link_fix,
                  "the agent can link a file that it can name, though the link gives it no right");
    else if (r < 0)
        rows_add_error(out, STEP_HOST, host_hard_link_setting, "read it", r);
    else
        verdict_add(out, host_hard_link_setting, r > 0, "hard-link protection is on",
                    "hard-link protection is off", host_hard_link_fix);
}

static void root_check(const char *root, rows *out) {
    int r = volume_check_acls(root);
    if (r < 0 && r != -ENOTSUP)
        rows_add_error(out, STEP_HOST, root, "ask its file system for ACLs", r);
    else
        verdict_add(out, root, r == 0, "its file system keeps ACLs",
                    "its file system keeps no ACLs", REMEDY_FOR_NO_ACLS);
}

static void flaw_add(const char *path, const char *role, const trust *found, rows *out) {
    auto_free char *word = text_shell_word(found->path);
    auto_free char *fix = word ? text_format("sudo %s %s", found->remedy, word) : NULL;
    if (text_equal(path, found->path))
        rows_addf(out, STEP_HOST, ROW_DRIFT, path, fix, "%s %s", role, found->flaw);
    else
        rows_addf(out, STEP_HOST, ROW_DRIFT, path, fix, "%s is reached through %s, which %s", role,
                  found->path, found->flaw);
}

static void file_check(const char *given, const char *role, file_kind kind, rows *out) {
    auto_free char *path = path_absolute(given);
    trust found;
    int r = path ? trust_examine(path, &found) : last_error();
    if (!path || r < 0) {
        if (!path || r != -ENOENT || kind != FILE_OPTIONAL)
            rows_add_error(out, STEP_HOST, given, "examine it", r);
        return;
    }
    if (!found.flaw && kind == FILE_PRIVATE && (found.status.st_mode & (S_IRWXG | S_IRWXO))) {
        found.flaw = "is open to users other than root";
        found.remedy = "chmod go-rwx";
    }
    if (!found.flaw && kind == FILE_PRIVATE &&
        (r = volume_acl_exceeds_mode(found.path, true)) > 0) {
        found.flaw = "is open to others through an ACL";
        found.remedy = "chmod -N";
    }
    if (r < 0)
        rows_add_error(out, STEP_HOST, given, "read its ACL", r);
    else if (found.flaw)
        flaw_add(path, role, &found, out);
    else
        rows_addf(out, STEP_HOST, ROW_OK, path, NULL, "only root can %s %s",
                  kind == FILE_PRIVATE ? "read or write" : "write", role);
}

static char *path_beside(const char *path, const char *name) {
    auto_free char *directory = path_parent(path);
    return directory ? path_join(directory, name) : NULL;
}

static void files_check(const policy *declared, const locations *where, rows *out) {
    auto_free char *program = process_program_path();
    if (!program) {
        rows_add_error(out, STEP_HOST, process_self(), "find this program", last_error());
        return;
    }
    auto_free char *client = path_beside(program, "isolation");
    auto_free char *public_key = path_beside(declared->path, PUBLIC_KEY_NAME);
    auto_free char *private_key = path_join(where->state, PRIVATE_KEY_NAME);
    if (!client || !public_key || !private_key) {
        rows_add_error(out, STEP_HOST, program, "name its files", -ENOMEM);
        return;
    }
    file_check(declared->path, "the declaration", FILE_PUBLIC, out);
    file_check(public_key, "the public key", FILE_OPTIONAL, out);
    file_check(where->state, "the state directory", FILE_PRIVATE, out);
    file_check(private_key, "the private key", FILE_PRIVATE, out);
    file_check(program, "the program that holds the catalog", FILE_PUBLIC, out);
    file_check(client, "the command line", FILE_OPTIONAL, out);
}

void host_check(const policy *declared, const locations *where, rows *out) {
    agent_check(declared, out);
    hard_links_check(out);
    strings_foreach(root, &declared->roots)
        root_check(root, out);
    files_check(declared, where, out);
}
