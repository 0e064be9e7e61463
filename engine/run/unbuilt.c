// Not built yet.

#include <errno.h>

#include "engine/run/run.h"

int run_keeper_main(int argc, char **argv) {
    (void)argc;
    (void)argv;
    return -1;
}
