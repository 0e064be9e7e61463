#include "engine/declaration/load.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    auto_policy policy *parsed = NULL;
    failure why = {0};
    int r = policy_parse("/etc/host.json", (const char *)data, size, &parsed, &why);
    HOLDS(r == 0 ? parsed->roots.count > 0 && parsed->owner.uid != 0 : why.text[0] != '\0');
    if (r == 0)
        (void)globs_match(&parsed->secret_names, "/srv/a/b", 4, ".env");
    return 0;
}
