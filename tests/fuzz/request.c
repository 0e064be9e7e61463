// The input is "METHOD PATH\nNAME=VALUE\nBODY". libmicrohttpd has parsed HTTP itself by then.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "server/routes.h"
#include "tests/fuzz/fuzz.h"

static void try_as(role caller, char *const parts[5]) {
    request asked = {.query = json_object()};
    auto_buffer buffer allowed = {0};
    json_object_set_new_nocheck(asked.query, parts[2], json_string_nocheck(parts[3]));
    const route *found = routes_find(&asked, caller, parts[0], parts[1], &allowed);
    HOLDS(!found || caller >= found->least);
    int64_t number = 0;
    bool accepted = found &&
                    route_accepts(found, &asked, &(buffer){parts[4], strlen(parts[4]), 0}) &&
                    request_number(&asked, parts[2], 1000, &number);
    HOLDS(accepted ? number <= 1000 : asked.status >= 400);
    json_auto_t *problem = accepted ? NULL : json_loads(asked.content, 0, NULL);
    HOLDS(accepted || problem);
    json_decref(asked.query);
    json_decref(asked.body);
    free(asked.content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const ends[] = {" ", "\n", "=", "\n", ""};
    auto_free char *text = strndup((const char *)data, size);
    char *rest = text, *parts[COUNT_OF(ends)];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!(parts[i] = strsep(&rest, ends[i])))
            return 0;
    }
    for (role caller = ROLE_STRANGER; caller <= ROLE_OWNER; caller++)
        try_as(caller, parts);
    return 0;
}
