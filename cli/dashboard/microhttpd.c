#include "cli/dashboard/microhttpd.h"

#include <dlfcn.h>
#include <errno.h>

#define FOUND(name) &&(out->name = dlsym(library, "MHD_" #name))

int microhttpd_load(microhttpd *out, failure *why) {
    void *library = dlopen(MICROHTTPD_LIBRARY, RTLD_NOW);
    if (library MICROHTTPD_FUNCTIONS(FOUND))
        return 0;
    return failure_set(why, -ENOENT, "the dashboard needs libmicrohttpd: %s", dlerror());
}
