#include "server/routes.h"

#include "attest/verify.h"
#include "engine/base/cleanup.h"
#include "engine/base/json_text.h"
#include "engine/base/text.h"
#include "server/routes/handlers.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REPORT (ROUTE_SLOW | ROUTE_SIGNS)

// clang-format off
static const route routes[] = {
    {"GET",  "/status",       ROLE_READER, 0,          status_get,     NULL, NULL},
    {"GET",  "/key",          ROLE_READER, 0,          key_get,        NULL, NULL},
    {"POST", "/key/rotate",   ROLE_OWNER,  ROUTE_SLOW, key_rotate_post, NULL, NULL},
    {"GET",  "/metrics",      ROLE_READER, 0,          metrics_get,    NULL, NULL},
    {"GET",  "/explain",      ROLE_OWNER,  ROUTE_SLOW, explain_get,    NAMES("path"), NULL},
    {"GET",  "/openapi.json", ROLE_READER, 0,          openapi_get,    NULL, NULL},
    {"GET",  "/witness",      ROLE_READER, REPORT,     witness_get,    NAMES("full"), NULL},
    {"POST", "/attempt",      ROLE_READER, REPORT,     attempt_post,   NULL, NULL},
    {"POST", "/apply",        ROLE_OWNER,  REPORT,     apply_post,     NULL, NAMES("dry_run", "steps")},
    {"POST", "/revert",       ROLE_OWNER,  REPORT,     revert_post,    NULL, NULL},
    {"GET",  "/guard",        ROLE_READER, REPORT,     guard_get,      NULL, NULL},
    {"POST", "/guard",        ROLE_OWNER,  REPORT,     guard_post,     NULL, NULL},
    {"GET",  "/guard/wait",   ROLE_READER, ROUTE_SLOW, guard_wait_get, NAMES("path", "timeout"), NULL},
    {"GET",  "/log",          ROLE_READER, ROUTE_SLOW, log_get,        NAMES("after", "limit"), NULL},
    {"POST", "/scan",         ROLE_READER, REPORT,     scan_post,      NULL, scan_keys},
    {"POST", "/run",          ROLE_OWNER,  ROUTE_SLOW, run_post,       NULL, run_keys},

    {"GET",  "/workspaces",        ROLE_OWNER, ROUTE_SLOW, workspaces_get,        NULL, NULL},
    {"POST", "/workspaces",        ROLE_OWNER, ROUTE_SLOW, workspace_open_post,   NULL, workspace_open_keys},
    {"POST", "/workspaces/diff",   ROLE_OWNER, ROUTE_SLOW, workspace_diff_post,   NULL, workspace_diff_keys},
    {"POST", "/workspaces/sync",   ROLE_OWNER, ROUTE_SLOW, workspace_sync_post,   NULL, workspace_sync_keys},
    {"POST", "/workspaces/park",   ROLE_OWNER, ROUTE_SLOW, workspace_park_post,   NULL, workspace_park_keys},
    {"POST", "/workspaces/accept", ROLE_OWNER, ROUTE_SLOW, workspace_accept_post, NULL, workspace_accept_keys},
    {"POST", "/workspaces/close",  ROLE_OWNER, ROUTE_SLOW, workspace_close_post,  NULL, workspace_close_keys},
};
// clang-format on

const route *routes_find(request *asked, role caller, const char *method, const char *path,
                         buffer *allowed) {
    if (caller == ROLE_STRANGER) {
        (void)request_refuse(asked, 403,
                             "uid %u is neither root, the owner nor one of the declared readers",
                             asked->caller);
        return NULL;
    }
    for (const route *each = routes; each < routes + COUNT_OF(routes); each++) {
        if (!text_equal(each->path, path))
            continue;
        if (!text_equal(each->method, method)) {
            if (buffer_printf(allowed, "%s%s", allowed->size ? ", " : "", each->method) < 0)
                return NULL;
        } else if (caller < each->least) {
            (void)request_refuse(asked, 403, "only root and the owner may %s %s", method, path);
            return NULL;
        } else {
            return each;
        }
    }
    if (allowed->size > 0)
        (void)request_refuse(asked, 405, "%s takes %s", path, allowed->data);
    else
        (void)request_refuse(asked, 404, "there is no %s; /openapi.json lists what there is", path);
    return NULL;
}

static const char *key_unknown(json_t *object, const char *const *known, bool signs) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!(known && text_is_one_of(key, known)) &&
            !(signs && TEXT_IS_ONE_OF(key, "nonce", "rows")))
            return key;
    }
    return NULL;
}

bool route_accepts(const route *self, request *asked, const buffer *body) {
    json_object_del(asked->query, ""); // as in "?&a=b"
    json_error_t error = {.text = ""};
    bool has_body = body->size > 0 && strspn(body->data, " \t\r\n") < body->size;
    if (has_body)
        asked->body = json_from_text(body->data, body->size, JSON_REJECT_DUPLICATES, &error);
    const char *nonce = request_argument(asked, "nonce"), *listed = request_argument(asked, "rows"),
               *key;
    if (has_body && !json_is_object(asked->body))
        (void)request_refuse(asked, 400, "the body must be a JSON object%s%s",
                             error.text[0] ? ": " : "", error.text);
    else if ((key = key_unknown(asked->body, self->body_keys, false)))
        (void)request_refuse(asked, 400, "%s takes no \"%s\" in its body", self->path, key);
    else if ((key = key_unknown(asked->query, self->arguments, self->flags & ROUTE_SIGNS)))
        (void)request_refuse(asked, 400, "%s takes no argument \"%s\"", self->path, key);
    else if (nonce && !attest_nonce_valid(nonce))
        (void)request_refuse(asked, 400,
                             "the nonce must be 16 to 128 characters of the base64url alphabet");
    else if (listed && !text_equal(listed, "all"))
        (void)request_refuse(asked, 400, "rows can only be \"all\"");
    else
        return true;
    return false;
}

void route_handle(const route *self, request *asked) {
    failure why;
    why.text[0] = '\0';
    int r = self->handle(asked, &why);
    if (r < 0)
        (void)request_fail(asked, r, &why);
}
