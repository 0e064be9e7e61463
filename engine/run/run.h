#pragma once

// The process that keeps one run. -1 unless the arguments ask for it; else the status to exit with.
int run_keeper_main(int argc, char **argv);
