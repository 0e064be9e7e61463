// macOS cannot give a user the right to read everything and no other. So the process stays root,
// in a sandbox that lets it do nothing else.

#include "engine/platform/reader.h"

#include "engine/base/cleanup.h"
#include "engine/platform/darwin/system.h"

int process_become_reader(void) {
    static const char profile[] = "(version 1) (deny default)"
                                  "(allow file-read* file-map-executable sysctl-read)";
    char *error = NULL;
    if (geteuid() != 0 ||
        sandbox_init_with_parameters(profile, 0, (const char *[]){NULL}, &error) == 0)
        return 0;
    sandbox_free_error(error);
    return -ENOTSUP;
}
